import pytest

from retrieval.read.reader import Reader
from retrieval.read.scans.ocr import Recogniser


@pytest.fixture
def reader():
    reader = Reader("cp1252")
    yield reader
    reader.close()


@pytest.fixture(scope="session")
def ocr():
    return Recogniser(1)


@pytest.fixture
def text_of(reader):
    return lambda path: "\n\n".join(page.text for page in reader.pages(path, 1, 100_000))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
