import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "modules", ["hedgerow, ssl, h5py, pyarrow.fs", "pyarrow.fs, h5py, ssl, hedgerow"]
)
def test_other_users_of_openssl_hdf5_and_arrow_are_undisturbed(modules):
    program = (
        f"import {modules}, hashlib; ssl.create_default_context(); print(hashlib.sha3_224().name)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], timeout=60) == b"sha3_224\n"


def test_importing_is_light():
    program = (
        "import hedgerow, sys; print(sorted({'numpy', 'pyarrow', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], timeout=60) == b"[]\n"
