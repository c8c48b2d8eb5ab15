"""Trains a Keras network on the file that flights.py writes, or on FILE with FORMULA."""

import sys

import keras

import hedgerow as hr

path, formula = sys.argv[1:] or ("train.csv", "delayed ~ .")
encoder = hr.Formula(formula).fit(path)
loader = hr.Loader(
    path, 1024, encoder=encoder, transform=lambda b: ((b["numbers"], b["ids"]), b["label"])
)
batches = loader.tensorflow()

numbers, ids = (keras.Input(spec.shape[1:], dtype=spec.dtype) for spec in batches.element_spec[0])
sizes = loader.cardinalities.values()
embedded = [keras.layers.Embedding(size, 4)(ids[:, i]) for i, size in enumerate(sizes)]
hidden = keras.layers.Dense(64, "relu")(keras.layers.concatenate([numbers, *embedded]))
model = keras.Model((numbers, ids), keras.layers.Dense(1, "sigmoid")(hidden))
model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")

for epoch, loss in enumerate(model.fit(batches, epochs=3, verbose=0).history["loss"]):
    print(f"epoch {epoch}: loss {loss:.4f}")
