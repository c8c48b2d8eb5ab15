import datetime
import decimal
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import hedgerow as hr


def same_values(a, b):
    """Like equality, except that NaN equals NaN."""
    if pa.types.is_floating(a.type):
        return a.is_null() == b.is_null() and np.array_equal(a, b, equal_nan=True)
    return a.equals(b)


def as_matrix(data, formula="~ ."):
    encoder, x, _ = hr.Formula(formula, invalid="keep").fit_transform(data)
    return encoder.feature_names, x if isinstance(x, np.ndarray) else x.toarray()


def test_every_column_of_parquet_testing_reads_as_in_pyarrow(shared):
    paths = sorted((shared / "formats/parquet").rglob("*.parquet"))
    assert len(paths) > 60
    for path in paths:
        expected, table = pq.ParquetFile(path).read(), hr.read(path).to_arrow()
        assert table.schema.equals(expected.schema), path.name
        for name in expected.column_names:
            assert same_values(table[name], expected[name]), (path.name, name)
            kind = expected[name].type
            # The engine's own columns, which training sees, must agree too.
            if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
                values = expected[name].to_pylist()
                numbers = [np.nan if v in (None, -(2**63)) else float(v) for v in values]
                np.testing.assert_array_equal(as_matrix(path, f"~ `{name}`")[1].ravel(), numbers)


def test_sparks_vectors_keep_their_names_and_values(shared):
    path = shared / "spark/vectors"
    names, x = as_matrix(path, "label ~ features")
    expected = np.zeros_like(x)
    for row, vector in zip(expected, pq.read_table(path)["features"].to_pylist(), strict=True):
        row[vector["indices"] if vector["type"] == 0 else slice(None)] = vector["values"]
    assert (len(names), names[0]) == (442, "Month_c-8")
    np.testing.assert_array_equal(x, expected)
    assert hr.train(path, "label ~ .", trees=3).feature_names == names

    names, x = as_matrix(shared / "formats/parquet/spark/regression", "label ~ .")
    assert (names, list(x[0])) == (["features_0", "features_1", "features_2"], [3, 10.1, 3])


def test_lists_are_spread_unless_they_are_ragged():
    for kind in (pa.list_(pa.int8()), pa.large_list(pa.float32()), pa.list_(pa.float64(), 2)):
        lists = pa.array([[9, 9], [1, 2], None, [3, None]], kind)
        for rows in (slice(1, None), slice(1, 2)):
            names, x = as_matrix(pa.table({"v": lists[rows]}))
            assert names == ["v_0", "v_1"]
            np.testing.assert_array_equal(x, [[0, 0], [1, 2], [np.nan] * 2, [3, np.nan]][rows])
    ragged = pa.table({"v": [[1], [2, 3]], "s": [{"a": 1}] * 2, "x": [1, 2]})
    with pytest.raises(hr.DataError, match=r"'v' .* length 1 and 2"):
        as_matrix(ragged, "~ v")
    with pytest.raises(hr.DataError, match=r"'s' .* has type struct"):
        as_matrix(ragged, "~ . - v")
    assert as_matrix(ragged, "~ . - v - s")[0] == ["x"]


def test_sparks_partitions(shared):
    path = shared / "spark/partitioned"
    table = hr.read(path).to_arrow()
    assert table["Month"].unique().to_pylist() == [f"c-{i}" for i in range(1, 13)]
    order = [(name, "ascending") for name in table.column_names]
    assert table.sort_by(order) == pq.read_table(path).cast(table.schema).sort_by(order)
    assert (
        hr.read(f"{path}/*/*.parquet").to_arrow()
        == hr.read(f"{path}/**/*.parquet").to_arrow()
        == table
    )


def test_partition_values_are_typed_and_unescaped(tmp_path):
    keys = {"year": [2020, None], "name": ["a/b c", "d"], "day": [datetime.date(2020, 1, 2)] * 2}
    table = pa.table({"x": [1, 2], **keys})
    pq.write_to_dataset(table, tmp_path, partition_cols=list(keys))
    assert hr.read(tmp_path).to_arrow() == table
    assert as_matrix(tmp_path)[0] == as_matrix(table)[0]


def test_pruned_columns_row_groups_and_partitions_are_never_read(tmp_path):
    table = pa.table({"id": range(3000), "word": ["a", "b", "c"] * 1000, "other": range(3000)})
    path = tmp_path / "year=2021" / "part.parquet"
    path.parent.mkdir()
    pq.write_table(table, path, row_group_size=1000, write_page_checksum=True)
    content, metadata = bytearray(path.read_bytes()), pq.read_metadata(path)
    for group, column in [(0, 0), (2, 2)]:
        start = metadata.row_group(group).column(column).data_page_offset
        content[start : start + 200] = bytes(200)
    path.write_bytes(content)
    (tmp_path / "year=2020").mkdir()
    (tmp_path / "year=2020" / "part.parquet").write_text("not Parquet")

    where = ["year > 2020", "id>=1997", "id < 2005", "word != 'b'"]
    found = hr.read(tmp_path, columns=["word", "id"], where=where).to_arrow()
    assert found.to_pydict() == {"word": list("cacaca"), "id": [1997, 1998, 2000, 2001, 2003, 2004]}
    assert len(hr.read(tmp_path, where=["year==2021", "id>9999"])) == 0
    with pytest.raises(hr.DataError, match=r"part\.parquet"):
        hr.read(tmp_path, where="year==2021").to_arrow()


def test_schemas_may_differ_compatibly(tmp_path):
    pq.write_table(pa.table({"a": pa.array([1], "int8"), "b": ["x"]}), tmp_path / "part-9.parquet")
    pq.write_table(pa.table({"c": [True], "a": [2.5]}), tmp_path / "part-10.parquet")
    expected = pa.table({"a": [1, 2.5], "b": ["x", None], "c": [None, True]})
    assert hr.read(tmp_path).to_arrow() == expected
    np.testing.assert_array_equal(as_matrix(tmp_path)[1], as_matrix(expected)[1])
    pq.write_table(pa.table({"a": ["text"]}), tmp_path / "part-11.parquet")
    with pytest.raises(hr.DataError, match=r"'a' is text in .*part-11"):
        as_matrix(tmp_path)


def test_decimals_and_times_give_the_model_of_their_plain_values():
    cents = np.random.default_rng(0).integers(0, 10**6, 3000)
    days = (cents % 999).astype("datetime64[D]")
    typed = {"price": [decimal.Decimal(int(c)) / 100 for c in cents], "day": days}
    plain = {"price": cents / 100, "day": days.astype("datetime64[ms]")}
    models = [
        hr.train(columns, label=cents % 999 + cents / 999, trees=5) for columns in (typed, plain)
    ]
    assert pickle.dumps(models[0]) == pickle.dumps(models[1])


def test_arrow_ipc_files_and_streams(table, tmp_path):
    pyarrow.feather.write_feather(table, tmp_path / "file", chunksize=3000)
    with pa.ipc.new_stream(tmp_path / "stream", table.schema) as writer:
        writer.write_table(table)
    for name in ("file", "stream"):
        assert hr.read(tmp_path / name).to_arrow() == table
        np.testing.assert_array_equal(as_matrix(tmp_path / name)[1], as_matrix(table)[1])
