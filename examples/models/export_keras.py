"""Trains a small Keras model, and exports it through TensorFlow: python export_keras.py FOLDER"""

import sys
from pathlib import Path

import keras
import numpy as np

from hlorun import export


def main(folder: str) -> None:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((16, 16, 1), name="images"),
            keras.layers.Conv2D(8, 3, padding="same"),
            keras.layers.BatchNormalization(momentum=0.8),
            keras.layers.ReLU(),
            keras.layers.MaxPooling2D(),
            keras.layers.Flatten(),
            keras.layers.Dropout(0.1),
            keras.layers.Dense(4, activation="softmax"),
        ]
    )
    images = np.random.default_rng(0).normal(size=(256, 16, 16, 1)).astype(np.float32)
    brightest_quarter = images.reshape(256, 4, -1).sum(axis=2).argmax(axis=1)
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(images, brightest_quarter, epochs=3, verbose=0)

    saved_model = Path(folder, "saved_model")
    model.export(saved_model, verbose=False)
    export.from_tensorflow(saved_model, images[:4], folder)


if __name__ == "__main__":
    main(sys.argv[1])
