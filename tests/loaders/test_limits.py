"""Too much is refused before it is parsed, and an archive stays in its folder."""

import gzip
import io
import resource
import tarfile
import zipfile

import h5py
import pytest

from loaders.tables.archives import files_in
from markergraph import InputError
from tests.helpers import command
from tests.server.published import zip_of
from tests.server.services import tar_of

GIGABYTE = 10**9
ROWS = b"gene\ta\tb\n" + b"TP53\t1\t2\n" * 1_000_000


def sparse_file(path):
    with path.open("wb") as stream:
        stream.write(ROWS)
        stream.truncate(17 * GIGABYTE)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(ROWS) * 3000)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("a.tsv", "b.tsv") if path.stem == "two" else ["a.tsv"]:
            archive.writestr(name, ROWS * 12)


def tar_bomb(path):
    entry = tarfile.TarInfo("a.tsv")
    entry.size = 200 * GIGABYTE
    path.write_bytes(gzip.compress(entry.tobuf()) + gzip.compress(ROWS) * 30)


def huge_h5ad(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", (200_000, 60_000), "f8", chunks=(10, 1000))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("large.tsv", sparse_file, "limit of 16 GB"),
        ("bomb.tsv.gz", gzip_bomb, "limit of 50,000,000 rows"),
        ("one.zip", zip_bomb, "200 times its size"),
        ("two.zip", zip_bomb, "200 times its size"),
        ("book.xlsx", zip_bomb, "200 times its size"),
        ("cart.tar.gz", tar_bomb, "limit of 100 GB"),
        ("wide.tsv", lambda path: path.write_text("gene" + "\t1" * 300_000), "250,000 columns"),
        ("line.tsv", lambda path: path.write_text("x" * 20_000_000), "a line of over"),
        (
            "cells.tsv",
            lambda path: path.write_text("g\t" * 200_000 + "\n1" * 20_000),
            "2,000,000,000 cells",
        ),
        ("huge.h5ad", huge_h5ad, "2,000,000,000 cells"),
    ],
)
def test_too_much_is_refused_within_2_gb(tmp_path, name, make, message):
    make(tmp_path / name)
    finished = command(
        *("load", "cohort", tmp_path / name, "-w", tmp_path / "workspace"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * GIGABYTE, 2 * GIGABYTE)),
    )
    assert message in finished.stderr.splitlines()[-1]
    assert not (tmp_path / "workspace").exists()


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize(
    "member", ["../out.txt", "a/../../out.txt", "a\\..\\..\\out.txt", "{here}/out.txt"]
)
def test_an_archive_cannot_write_outside_its_folder(write, tmp_path, monkeypatch, pack, member):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    packed = pack({"a.txt": b"1", member.format(here=tmp_path): b"2"})
    archive = write("cart.tar.gz" if pack is tar_of else "cart.zip", packed)
    with pytest.raises(InputError, match="outside its own folder"), files_in(archive):
        pass
    assert list(tmp_path.iterdir()) == [archive]


def test_links_in_an_archive_are_not_made(write):
    secret, packed = write("secret.txt", "x"), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        link = tarfile.TarInfo("a.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(secret)
        tar.addfile(link)
    with files_in(write("cart.tar", packed.getvalue())) as files:
        assert files == []
