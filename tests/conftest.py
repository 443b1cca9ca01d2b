import threading
from http.server import ThreadingHTTPServer

import pytest
import torch
from hypothesis import settings

import scdag
from scdag.cli import main
from scdag.sources.sample import sample_names, sample_sentences
from scdag.study.tiny import tiny_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # tiny models gain nothing from more, and stall on a busy machine


@pytest.fixture(autouse=True, scope="session")
def private_places(tmp_path_factory):
    """No test reads the user's data, writes to the project, or reaches beyond this machine."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SCDAG_DATA", "SCDAG_CACHE", "SCDAG_RESULTS"):
            patch.setenv(name, str(tmp_path_factory.mktemp("with space")))
        patch.setenv("SCDAG_MIRROR", "http://127.0.0.1:9")
        patch.setenv("SCDAG_SPARQL_URL", "http://127.0.0.1:9")
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def serve():
    """Starts a server on loopback and gives its address."""
    servers = []

    def start(handler):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="file.conll"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return to_file


@pytest.fixture
def cli(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status, capsys.readouterr().err
        output = capsys.readouterr()
        return output.err if status else output.out

    return run


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("encoder") / "tiny"))


@pytest.fixture(scope="session")
def english():
    return sample_sentences("en", "train")


@pytest.fixture(scope="session")
def gazetteer(english):
    return scdag.build_gazetteer(sample_names("en"), english)


@pytest.fixture(scope="session")
def trained(tiny, english, gazetteer):
    """A tagger that has learned the English sample, on lower-cased text as in MultiCoNER."""
    return scdag.train(
        english, names=sample_names("en"), gazetteer=gazetteer, encoder=tiny, head="crf", epochs=25,
        batch_size=8, lr_encoder=3e-3, lr_classifier=1e-2, typos=0, dropout=0, progress=False,
    )  # fmt: skip


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    trained.save(folder := tmp_path_factory.mktemp("models") / "model")
    return folder
