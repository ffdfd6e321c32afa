"""Each test imports its framework, which takes seconds, so that only the process that runs it has to."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
REPORT = EXAMPLES / "documents" / "report.pdf"


def test_langchain_gets_chunks_with_flat_metadata_and_a_repeat_is_an_update():
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.vectorstores import InMemoryVectorStore

    from docpipes.integrations.langchain import DocpipesLoader

    loader = DocpipesLoader(REPORT, chunks={"format": "markdown"}, workers=1)
    *_, last = documents = loader.load()
    assert last.page_content.startswith("## Next steps")
    expected = {"page": 1, "headings": "Harvest report > Next steps", "source": REPORT.as_uri(), "language": "en"}
    assert expected.items() <= last.metadata.items()
    assert all(isinstance(value, str | int) for value in last.metadata.values())
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=4))
    store.add_documents(documents + loader.load())
    assert len(store.store) == len(documents)


def test_a_damaged_file_is_told_of_and_a_missing_one_raises(tmp_path, caplog):
    from docpipes.integrations.langchain import DocpipesLoader

    (tmp_path / "cut.docx").write_bytes(REPORT.with_suffix(".docx").read_bytes()[:1000])
    assert DocpipesLoader([tmp_path / "cut.docx", REPORT], workers=1).load()
    assert "cut.docx: failed (truncated)" in caplog.text
    with pytest.raises(FileNotFoundError):
        DocpipesLoader(tmp_path / "none.pdf", workers=1).load()


def test_llamaindex_embeds_the_context_and_no_other_metadata():
    from llama_index.core.schema import MetadataMode

    from docpipes.integrations.llamaindex import DocpipesReader

    reader = DocpipesReader(workers=1)
    *_, node = nodes = list(reader.nodes([REPORT]))
    assert node.get_content(MetadataMode.EMBED) == f"context: Harvest report\n\n{node.text}"
    assert {each.ref_doc_id for each in nodes} == {node.metadata["root_id"]}
    documents = reader.load_data(REPORT, extra_info={"owner": "ann"})
    assert [(each.id_, each.metadata["owner"]) for each in documents] == [(each.id_, "ann") for each in nodes]


@pytest.mark.parametrize("name", ["with_langchain.py", "with_llamaindex.py"])
def test_the_examples_run(name):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "rag" / name, REPORT], text=True)
    assert "Next steps" in printed.splitlines()[-1]
