//! The x86-64 instruction sets that kernels are compiled for.

use crate::isa::token;

token!(
    /// SSE2, which every x86-64 CPU has.
    Sse2, ["sse2"]
);
token!(
    /// SSSE3, which adds the byte shuffle.
    Ssse3, ["ssse3"], includes Sse2
);
token!(
    /// The SHA-1 and SHA-256 instructions, with the shuffles that they need.
    Sha, ["sha", "ssse3", "sse4.1"], includes Sse2
);
token!(
    /// AVX2, with BMI for the scalar code beside it.
    Avx2, ["avx2", "bmi1", "bmi2"], includes Sse2
);
token!(
    /// AVX-512 as of Skylake.
    Avx512, ["avx512f", "avx512bw", "avx512vl", "bmi1", "bmi2"],
    includes Avx2, Sse2
);
token!(
    /// AVX-512 as of Ice Lake: with byte permutations and the Galois field instructions.
    Avx512Gfni,
    ["avx512f", "avx512bw", "avx512vl", "bmi1", "bmi2", "avx512vbmi", "gfni"], includes Avx512
);
token!(
    /// AVX-512 together with the SHA instructions.
    Avx512Sha,
    ["avx512f", "avx512bw", "avx512vl", "bmi1", "bmi2", "sha"], includes Avx512, Sha
);
token!(
    /// AES-NI, with the byte shuffle that goes with it.
    Aes, ["aes", "ssse3"], includes Sse2
);
token!(
    /// The AES instructions on 256 bits.
    Vaes256, ["avx2", "bmi1", "bmi2", "aes", "vaes"], includes Avx2, Aes
);
token!(
    /// The AES instructions on 512 bits.
    Vaes512,
    ["avx512f", "avx512bw", "avx512vl", "bmi1", "bmi2", "aes", "vaes"], includes Avx512, Aes
);
