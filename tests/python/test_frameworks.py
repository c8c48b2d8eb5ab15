"""PyTorch and TensorFlow, each in a process of its own."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from conftest import ROOT

TORCH = """
import numpy as np, torch, hedgerow as hr

if __name__ == "__main__":
    hr.read({"id": np.arange(1000)}).write("ids.parquet")
    loader = hr.Loader("ids.parquet", 64)
    dataset = loader.torch()
    for workers, start in [(0, None), (1, "fork"), (3, "fork"), (2, "spawn")]:
        batches = torch.utils.data.DataLoader(
            dataset, batch_size=None, num_workers=workers, multiprocessing_context=start,
            persistent_workers=workers > 0)
        for epoch in (0, 1):
            dataset.set_epoch(epoch)
            assert [b["id"].tolist() for b in batches] == [b["id"].tolist() for b in loader]
"""

TENSORFLOW = """
import hedgerow as hr, numpy as np, tensorflow as tf

data = {"id": np.arange(1000), "s": ["a", "b"] * 500}
columns = {"id": "id", "s": "s", "csr": hr.Sparse(["id"])}
plain, dataset = hr.Loader(data, 64), hr.Loader(data, 64, columns=columns).tensorflow()
for epoch in (0, 1):
    plain.set_epoch(epoch)
    for ours, theirs in zip(plain, dataset, strict=True):
        assert ours["id"].tolist() == theirs["id"].numpy().tolist()
        assert ours["id"].tolist() == tf.sparse.to_dense(theirs["csr"])[:, 0].numpy().tolist()
        assert ours["s"].tolist() == [text.decode() for text in theirs["s"].numpy()]
"""


def run(*arguments, folder):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("program", [TORCH, TENSORFLOW], ids=["torch", "tensorflow"])
def test_a_framework_gets_the_batches_of_the_loader(program, tmp_path):
    (tmp_path / "program.py").write_text(program)
    run("program.py", folder=tmp_path)


@pytest.mark.parametrize("example", ["network_torch.py", "network_keras.py"])
def test_the_example_learns(example, table, tmp_path):
    pq.write_table(table, tmp_path / "data.parquet")
    printed = run(
        ROOT / "examples" / example, "data.parquet", "late ~ x + count + city", folder=tmp_path
    )
    losses = [float(line.split()[-1]) for line in printed.splitlines()]
    assert losses[-1] < losses[0] < 0.7
