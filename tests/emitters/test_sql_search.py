"""The queries in the manual find what the tables hold, also in tables that an older version made."""

import random
from contextlib import closing

import pytest

from pipes_emitters.sql import SqlEmitter
from tests.emitters.conftest import OLDER_OUTPUTS

SALARIES = "Human_Resources/salaries_2024.csv"


def test_any_phrase_of_a_book_is_found_and_no_other(database, run):
    chance = random.Random(1)
    common = [
        "the",
        "of",
        "and",
        "to",
        "be",
        "whale",
        "sea",
        "non-disclosure",
        "and/or",
        "<b>",
        "it's",
        "3.14",
        "a@b.org",
    ]
    words = [chance.choice(common) if chance.random() < 0.6 else f"w{chance.randrange(3000)}" for _ in range(60_000)]
    run(database.url, {"book.txt": " ".join(words), "sorted.txt": " ".join(sorted(words))})
    for length in [2, 3, 5, 8, 400] * 6:
        start = chance.randrange(len(words) - length)
        found = database.search(f'"{" ".join(words[start : start + length])}"')
        assert found == ["book.txt"] or (length < 5 and "book.txt" in found)
    assert database.search("non-disclosure") == ["book.txt", "sorted.txt"]
    assert database.search('"w1 w2 w3"') == []


def test_terms_combine_over_the_whole_document(database, run):
    filler = " ".join(f"w{n}" for n in range(20_000))
    files = {"a.txt": f"apple {filler} To be, or not\nto be: a “well-known” line", "b.txt": "apple pie", "c.txt": "pie"}
    run(database.url, files)
    without = "NOT " if database.is_sqlite else "-"
    for query, keys in {
        'apple "to be or not to be"': "a",
        '"a well known line"': "a",
        "well-known": "a",
        "APPLE pie": "b",
        "line OR pie": "abc",
        "apple line OR apple pie": "ab",
        f"apple {without}pie": "a",
        f'apple {without}"well-known line"': "b",
        '"pie apple"': "",
        "app": "",
    }.items():
        assert database.search(query) == [f"{key}.txt" for key in keys], query


def test_names_and_paths_are_found_by_word(database, run):
    run(database.url, {SALARIES: "a,b", "other.txt": "apple", "年度报告.txt": "pear"})
    for word in ("salaries", "2024", "resources", "csv"):
        assert database.search(word) == database.search_index(word) == [SALARIES]
    assert (database.search("salaries_2024.csv"), database.search("报告")) == ([SALARIES], ["年度报告.txt"])


def test_words_are_found_inside_text_without_spaces(database, run):
    texts = {
        "zh": (
            "本公司与ABC集团的采购合同已于2024年签署。",
            ["采购合同", "合同", "签", "ABC", "ABC集团", "2024年", "签署\u3000采购"],
        ),
        "ja": ("これは秘密保持契約のコンピューターシステムです", ["秘密保持契約", "システム", '"保持契約"']),
        "ko": ("우리는 계약서를 작성했다", ["계약서"]),
        "th": ("บริษัทได้ลงนามสัญญาแล้ว", ["สัญญา"]),
        "other": ("合作同意采用购买", ["合作"]),
    }
    run(database.url, {f"{key}.txt": text for key, (text, _) in texts.items()}, chunks=True)
    for key, (_, queries) in texts.items():
        for query in queries:
            assert database.search(query) == database.search(query, "chunks") == [f"{key}.txt"], query
    database.run("UPDATE documents SET text = 'edited' WHERE key = 'zh.txt'")
    assert (database.search("合同"), database.search("edited")) == ([], ["zh.txt"])
    if database.is_sqlite:
        database.run("INSERT INTO documents_search (documents_search, rank) VALUES ('integrity-check', 1)")


def test_postgresql_knows_stems_takes_any_query_and_reads_no_table_whole(make_database, run):
    database = make_database("postgresql")
    long_word = "x" * 3000
    run(database.url, {"a.txt": f"She was signing contracts {long_word}", "b.txt": "other"})
    assert database.search("signed contract") == database.search('"was signing') == ["a.txt"]
    assert database.search(long_word) == database.search("-other") == ["a.txt"]
    for query in (
        "",
        '"',
        "or",
        "or or",
        "'); DROP TABLE documents; --",
        "%s \\ {a,b} NULL",
        '"signed"',
        long_word[1:],
    ):
        assert database.search(query) == [], query
    with database.engine.connect().execution_options(isolation_level="READ COMMITTED") as connection:
        assert connection.exec_driver_sql("""SELECT documents_matching('signed "she was" or other')""").rowcount == 2
        scans = "SELECT seq_scan, idx_scan > 0 FROM pg_stat_xact_user_tables WHERE relname = 'documents'"
        assert connection.exec_driver_sql(scans).one() == (0, True)


def test_postgresql_finds_a_phrase_across_the_pieces_of_a_huge_text(make_database):
    database = make_database("postgresql")
    with closing(SqlEmitter(location=database.url)) as emitter:
        emitter.prepare()
    text = "repeat('.', 3999990) || 'one phrase across the border' || repeat('.', 4100000) || 'the very end'"
    database.run(f"INSERT INTO documents (id, key, text) VALUES ('1', 'huge', {text})")
    assert database.search('"one phrase across the border" "the very end"') == ["huge"]


def test_postgresql_has_the_same_stems_for_a_text_whose_end_it_stems_once(make_database):
    database = make_database("postgresql")
    with closing(SqlEmitter(location=database.url)) as emitter:
        emitter.prepare()
    text = " ".join(f"signing  w{n // 9} the\tcontracts" for n in range(15_000)) + " lastly"
    same = "SELECT documents_search(:text) = to_tsvector(:text), documents_search(:text || ' <a hidden b>') @@ 'hidden'"
    assert database.run(same, text=text) == [(True, True)]


def test_a_search_column_of_the_users_own_stays(make_database, run):
    database = make_database("postgresql")
    database.run("CREATE TABLE documents (id text PRIMARY KEY, root_id text, key text, search text DEFAULT 'mine')")
    run(database.url, {"a.txt": "apple"})
    assert (database.column("SELECT search FROM documents"), database.search("apple")) == (["mine"], ["a.txt"])


@pytest.mark.parametrize("has_view", [False, True])
def test_older_tables_are_migrated_in_place_and_once(database, run, has_view):
    script = (OLDER_OUTPUTS / f"{database.engine.dialect.name}.sql").read_text()
    with closing(database.engine.raw_connection()) as connection:
        driver = connection.driver_connection
        (driver.executescript if database.is_sqlite else driver.execute)(script)
    database.run("ALTER TABLE documents ADD COLUMN mine text DEFAULT 'kept'")
    text = "本公司的采购合同 " + "word " * 17_000 + "a non-disclosure agreement"
    for table in ("documents", "chunks"):
        insert = f"INSERT INTO {table} (id, root_id, key, text) VALUES ('1', '1', :key, :text)"
        database.run(insert, key=SALARIES, text=text)
    if has_view:
        database.run("CREATE VIEW everything AS SELECT * FROM documents")
    version = "PRAGMA schema_version" if database.is_sqlite else "SELECT pg_relation_filenode('documents')"
    run(database.url, chunks=True)
    migrated = database.run(version)
    run(database.url, {"new.txt": "apple"}, chunks=True)
    assert database.run(version) == migrated
    for query in ("合同", '"non-disclosure agreement"'):
        assert database.search(query) == database.search(query, "chunks") == [SALARIES]
    assert database.search("salaries") == database.search_index("salaries agreement") == [SALARIES]
    table = "everything" if has_view else "documents"
    assert database.run(f"SELECT text, mine FROM {table} WHERE id = '1'") == [(text, "kept")]
    database.run("DELETE FROM documents WHERE id = '1'")
    assert (database.search("合同"), database.search("apple")) == ([], ["new.txt"])
