import jax.numpy as jnp
import numpy as np
import pytest
from drawing import draw

# One pass, several, odd radices, a large radix, and prime factors that need a convolution.
LENGTHS = [1, 2, 7, 32, 33, 64, 100, 512, 1001, 127 * 3, 131, 2 * 263, 1 << 14]
# Batches that fill a vector, or leave a part of one; and the largest butterflies.
BATCHES = [(37, 2), (16, 6), (19, 58), (21, 31 * 4), (33, 256), (5, 17 * 60), (2, 1 << 13)]
# NumPy's own error in f64 is within this too.
ULPS = 8


def transforms(fft, z, x):
    n = x.shape[-1]
    return fft.fft(z), fft.ifft(z), fft.rfft(x), fft.irfft(z[..., : n // 2 + 1], n)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(("batch", "dtype"), [((), np.complex128), ((3,), np.complex64)])
def test_lengths(like_jax, batch, dtype, length):
    z = draw(dtype, *batch, length)
    wanted = transforms(np.fft, z.astype(complex), z.real.astype(float))
    like_jax(lambda z, x: transforms(jnp.fft, z, x), z, z.real.copy(), wanted=wanted, ulps=ULPS)


@pytest.mark.parametrize("isa", ["", "avx2"])
@pytest.mark.parametrize("shape", BATCHES, ids=str)
def test_batches(like_jax, monkeypatch, shape, isa):
    monkeypatch.setenv("HLORUN_ISA", isa)
    z = draw(np.complex64, *shape)
    wanted = transforms(np.fft, z.astype(complex), z.real.astype(float))
    like_jax(lambda z, x: transforms(jnp.fft, z, x), z, z.real.copy(), wanted=wanted, ulps=ULPS)


@pytest.mark.parametrize(
    "shape",
    [(2, 5, 6), (1, 48, 35), (3, 1, 36), (1, 300, 1), (2, 64, 130), (2, 3, 40, 4), (1, 131, 2)],
    ids=str,
)
def test_several_axes(like_jax, shape):
    axes = tuple(range(1, len(shape)))

    def all_kinds(fft, z):
        half = z[..., : shape[-1] // 2 + 1]
        forward = fft.fftn(z, axes=axes), fft.rfftn(z.real, axes=axes)
        return *forward, fft.ifftn(z, axes=axes), fft.irfftn(half, shape[1:], axes)

    z = draw(np.complex128, *shape)
    like_jax(lambda z: all_kinds(jnp.fft, z), z, wanted=all_kinds(np.fft, z), ulps=ULPS)
