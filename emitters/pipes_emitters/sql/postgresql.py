"""PostgreSQL's full-text search: two generated columns, and a function that queries them.

`search` is a tsvector, which knows stems. It cannot find every phrase, since it keeps no stop words, no position past
16,383 and only 256 for one word (PostgreSQL manual, 12.11). So `_words` holds all the words in order, between single
spaces. An index finds the rows that have a phrase's words, and a plain search of `_words` confirms their order.
"""

import sqlalchemy as sql
from sqlalchemy import Connection

from pipes_core.connectors.base import fingerprint
from pipes_emitters.sql.words import UNSPACED, WORDS, Searched

_OURS = "docpipes"
# Unicode's punctuation is named, since the C locale knows only ASCII's.
_SEPARATORS = r"[:space:][:punct:][:cntrl:]\u2000-\u206f\u3000-\u3004\u3008-\u3020\uff01-\uff0f\uff1a-\uff20"

# A tsvector holds at most 1 MB, and only trying tells whether a text's words fit.
# It keeps no position past 16,383, so well after that each word is stemmed only once. Those words lose their order,
# and with it their `<`, which could start a tag that hides others.
_STEMS = """
CREATE OR REPLACE FUNCTION {schema}."{name}_search"(content text) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    words text[];
BEGIN
    content := left(content, 8000000);
    LOOP
        BEGIN
            IF octet_length(content) < 400000 THEN
                RETURN to_tsvector({language}::regconfig, content);
            END IF;
            words := array_remove(string_to_array(content COLLATE "C", ' '), '');
            RETURN to_tsvector({language}::regconfig, array_to_string(words[:40000], ' ') || ' ' || replace(
                array_to_string(ARRAY(SELECT DISTINCT unnest(words[40001:]) COLLATE "C"), ' '), '<', ' '
            ));
        EXCEPTION WHEN program_limit_exceeded THEN
            content := left(content, length(content) / 2);
        END;
    END LOOP;
END $$
"""

# This and the next work in overlapping pieces, since patterns and arrays take many times the memory of their text.
_WORDS = """
CREATE OR REPLACE FUNCTION {schema}."{name}_words"(content text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    words text := '';
    piece text;
BEGIN
    FOR start IN 1..length(content) BY 4000000 LOOP
        piece := regexp_replace(lower(substr(content, start, 4100000)), '[{unspaced}]', ' \\& ', 'g');
        -- A single space is the usual case, and is not worth replacing.
        words := words || regexp_replace(' ' || piece || ' ', '[{separators}]{{2,}}|(?! )[{separators}]', ' ', 'g');
    END LOOP;
    RETURN words;
END $$
"""

# Words are cut, since an index refuses a long entry. The cost keeps the planner from calling it for each row.
_DISTINCT_WORDS = """
CREATE OR REPLACE FUNCTION {schema}."{name}_word_set"(words text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE COST 100000 AS $$
BEGIN
    RETURN ARRAY(
        SELECT left(word, 200) FROM (
            SELECT DISTINCT unnest(string_to_array(substr(words, start, 4001000) COLLATE "C", ' ')) AS word
            FROM generate_series(1, length(words), 4000000) AS start
        ) AS every WHERE word != ''
    );
END $$
"""

# Reads the syntax of websearch_to_tsquery. Each term becomes a SELECT of its own, so that each uses an index.
_MATCHING = """
CREATE OR REPLACE FUNCTION {schema}."{name}_matching"(query text) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    ids CONSTANT text := 'SELECT {identity}::text FROM {schema}."{name}"';
    term text[];
    words text;
    holders text;
    wanted text[];
    unwanted text[];
    choices text[];
BEGIN
    -- Close a phrase that was left open, and add an `or` to end the last choice.
    query := query || repeat('"', (length(query) - length(replace(query, '"', ''))) % 2) || ' or';
    FOR term IN SELECT regexp_matches(query, '(-?)("[^"]*"|[^[:space:]\\u3000"]+)', 'g') LOOP
        words := {schema}."{name}_words"(term[2]);
        IF lower(term[1] || term[2]) = 'or' THEN
            CONTINUE WHEN wanted IS NULL AND unwanted IS NULL;
            holders := coalesce(array_to_string(wanted, ' INTERSECT '), ids);
            choices := choices || ('(' || array_to_string(holders || unwanted, ' EXCEPT ') || ')');
            wanted := NULL;
            unwanted := NULL;
        ELSIF trim(words) != '' THEN
            holders := ids || ' WHERE {schema}."{name}_word_set"({words}) COLLATE "C" @> '
                || quote_literal({schema}."{name}_word_set"(words));
            IF trim(words) LIKE '% %' OR length(words) > 200 THEN
                holders := holders || format(' AND strpos({words}, %L) > 0', words);
            ELSIF {has_stems} AND term[2] NOT LIKE '"%' AND length(to_tsvector({language}, words)) > 0 THEN
                holders := holders || format(' UNION %s WHERE search @@ %L', ids, plainto_tsquery({language}, words));
            END IF;
            IF term[1] = '-' THEN
                unwanted := unwanted || ('(' || holders || ')');
            ELSE
                wanted := wanted || ('(' || holders || ')');
            END IF;
        END IF;
    END LOOP;
    IF choices IS NOT NULL THEN
        RETURN QUERY EXECUTE array_to_string(choices, ' UNION ');
    END IF;
END $$
"""

# A user's view may show the column. It then stays under another name, so that the view goes on working.
_RETIRE = """
DO $$ BEGIN
    ALTER TABLE {schema}."{name}" DROP COLUMN IF EXISTS {column};
EXCEPTION WHEN dependent_objects_still_exist THEN
    EXECUTE 'ALTER TABLE {schema}."{name}" RENAME COLUMN {column} TO _former_' || txid_current() || '_{column}';
END $$
"""


def compress_quickly(connection: Connection) -> None:
    """For this transaction. The default, pglz, is several times slower than LZ4, which most servers have from 14 on."""
    connection.exec_driver_sql(
        "SELECT set_config(name, 'lz4', true) FROM pg_settings"
        " WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY (enumvals)"
    )


def set_up_search(connection: Connection, searched: Searched) -> None:
    """The comment on `_words` tells which statements made it. A `search` column that is the user's own stays."""
    comments = {c["name"]: c.get("comment") or "" for c in sql.inspect(connection).get_columns(searched.table)}
    has_stems = comments.get("search", _OURS).startswith(_OURS)
    mark = f"{_OURS} {fingerprint(_statements(searched, has_stems, '', ''))}"
    if comments.get(WORDS) == mark and "search" in comments:
        return
    schema, language = connection.exec_driver_sql(
        "SELECT relnamespace::regnamespace::text, quote_literal(current_setting('default_text_search_config'))"
        f""" FROM pg_class WHERE oid = '"{searched.table}"'::regclass"""
    ).one()
    for statement in [
        *_statements(searched, has_stems, schema, language),
        f"""COMMENT ON COLUMN "{searched.table}".{WORDS} IS '{mark}'""",
    ]:
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def _statements(searched: Searched, has_stems: bool, schema: str, language: str) -> list[str]:
    """`language` is the database's own, which is what a query that names none uses."""
    name = searched.table
    texts = [f"""coalesce("{column}", '')""" for column in searched.texts]
    # The parser would take a whole path for one word.
    paths = [f"""regexp_replace(coalesce("{column}", ''), '[[:punct:]]', ' ', 'g')""" for column in searched.paths]
    content = " || ' ' || ".join(paths + texts)
    columns = {WORDS: ("text", "_words", f'({schema}."{name}_word_set"({WORDS})) COLLATE "C"')}
    if has_stems:
        columns["search"] = ("tsvector", "_search", "search")
    values = {
        "schema": schema,
        "name": name,
        "identity": f'"{searched.identity}"',
        "words": WORDS,
        "language": language,
        "has_stems": has_stems,
        "separators": _SEPARATORS,
        "unspaced": UNSPACED.encode("unicode_escape").decode(),  # the database's encoding may lack these characters
    }
    added = [
        f'ADD COLUMN {column} {kind} GENERATED ALWAYS AS ({schema}."{name}{ending}"({content})) STORED'
        for column, (kind, ending, _) in columns.items()
    ]
    return [
        *[f'DROP INDEX IF EXISTS {schema}."{name}{ending}"' for _, ending, _ in columns.values()],
        *[_RETIRE.format(column=column, **values) for column in columns],
        *[function.format_map(values) for function in (_STEMS, _WORDS, _DISTINCT_WORDS, _MATCHING)],
        f'ALTER TABLE {schema}."{name}" {", ".join(added)}',  # together, since each such statement rewrites the table
        *[
            f'CREATE INDEX "{name}{ending}" ON {schema}."{name}" USING gin ({key})'
            for _, ending, key in columns.values()
        ],
        *([f"""COMMENT ON COLUMN {schema}."{name}".search IS '{_OURS}'"""] if has_stems else []),
    ]
