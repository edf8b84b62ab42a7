//! AES (FIPS 197). Decryption is the equivalent inverse cipher of section 5.3.5.

#[allow(unused, reason = "only some architectures have the instructions")]
mod counter;
#[allow(unused, reason = "only some architectures have the instructions")]
mod hardware;
pub(crate) mod table;

use abreast_lanes::Portable;
use abreast_lanes::secret::{Wiped, wipe};
use aes::hazmat;

#[allow(unused, reason = "only some architectures have the instructions")]
use self::{counter::with_cached_rounds, hardware::Hardware};
use crate::cipher::{Definition, RoundKeys};
use crate::kernel::modes::entry;
use crate::kernel::{Blocks, Core, Family, Keys, Plain, entries};
use crate::{Backend, Block, Error};

pub static DEFINITION: Definition = Definition {
    family: Family {
        name: "AES",
        entries: entries! {
            any: [
                // Listed first, it is never preferred.
                entry::<table::Table, 1>("table", Backend::Portable),
                entry::<Fallback, 1>("portable", Backend::Portable),
                entry::<Fallback, 8>("portable-x8", Backend::Portable),
            ],
            // A round takes four cycles, and two start in each: eight registers fill the units.
            x86: [
                entry::<Hardware<Aes>, 1>("aes", Backend::Sse2),
                with_cached_rounds::<Aes, 8>(entry::<Hardware<Aes>, 8>("aes-x8", Backend::Sse2)),
                with_cached_rounds::<Vaes256, 8>(entry::<Hardware<Vaes256>, 8>("vaes256", Backend::Avx2)),
                with_cached_rounds::<Vaes512, 8>(
                    crate::kernel::squares::entry_by_squares::<Hardware<Vaes512>, 8>("vaes512", Backend::Avx512),
                ),
            ],
            arm: [
                entry::<Hardware<Aes>, 1>("aes", Backend::Neon),
                with_cached_rounds::<Aes, 8>(entry::<Hardware<Aes>, 8>("aes-x8", Backend::Neon)),
            ],
        },
    },
    few_blocks: 16,
};

/// SubWord with no table. With the word in every column, ShiftRows moves nothing.
fn sub_word(word: u32) -> u32 {
    let mut state = aes::Block::from(bytemuck::cast::<_, Block>([word.to_le_bytes(); 4]));
    hazmat::cipher_round(&mut state, &aes::Block::default());
    hazmat::inv_mix_columns(&mut state);
    let word = u32::from_le_bytes(state.as_chunks().0[0]);
    wipe(&mut state);
    word
}

/// Section 5.2.
pub fn expand(key: &[u8]) -> Result<RoundKeys, Error> {
    if !matches!(key.len(), 16 | 24 | 32) {
        return Err(Error::KeyLength { cipher: "AES", allowed: "16, 24 or 32", len: key.len() });
    }
    let (nk, rounds) = (key.len() / 4, key.len() / 4 + 6);
    let mut encrypt = Wiped::<Block>::new(rounds + 1);
    encrypt.as_flattened_mut()[..key.len()].copy_from_slice(key);
    let (w, _) = encrypt.as_flattened_mut().as_chunks_mut::<4>();
    let mut rcon = 1;
    for i in nk..w.len() {
        let mut temp = u32::from_le_bytes(w[i - 1]);
        if i % nk == 0 {
            temp = sub_word(temp.rotate_right(8)) ^ u32::from(rcon);
            rcon = table::FIELD.multiply(rcon, 2);
        } else if nk > 6 && i % nk == 4 {
            temp = sub_word(temp);
        }
        w[i] = (u32::from_le_bytes(w[i - nk]) ^ temp).to_le_bytes();
    }

    let mut decrypt = encrypt.clone();
    decrypt.reverse();
    for key in &mut decrypt[1..rounds] {
        hazmat::inv_mix_columns(key.into());
    }
    Ok(RoundKeys { encrypt, decrypt })
}

/// The rounds of the `aes` crate, which are bit-sliced where the CPU has no AES instructions.
struct Fallback;

impl<const N: usize> Core<N> for Fallback {
    type Isa = Portable;
    type Reg = Plain;
    const IS_CONSTANT_TIME: bool = true;

    fn base(isa: Portable) -> Portable {
        isa
    }

    fn rounds<const DECRYPT: bool>(
        isa: Portable,
        state: &mut [Plain; N],
        keys: impl Keys<Self, N>,
    ) {
        let last = keys.count() - 1;
        let (mut blocks, mut round_keys) = (hazmat::Block8::default(), hazmat::Block8::default());
        for (i, block) in state.iter().enumerate() {
            blocks[i] = block.xor(keys.get(isa, 0, i)).block(0).into();
        }
        for round in 1..=last {
            // The crate has only full rounds, so the last takes no key and has its mixing undone.
            for (i, key) in round_keys[..N].iter_mut().enumerate() {
                *key = if round < last { keys.get(isa, round, i).block(0) } else { [0; 16] }.into();
            }
            match (N, DECRYPT) {
                (1, false) => hazmat::cipher_round(&mut blocks[0], &round_keys[0]),
                (1, true) => hazmat::equiv_inv_cipher_round(&mut blocks[0], &round_keys[0]),
                (_, false) => hazmat::cipher_round_par(&mut blocks, &round_keys),
                (_, true) => hazmat::equiv_inv_cipher_round_par(&mut blocks, &round_keys),
            }
        }
        for (i, (state, block)) in state.iter_mut().zip(&mut blocks).enumerate() {
            if DECRYPT {
                hazmat::mix_columns(block)
            } else {
                hazmat::inv_mix_columns(block)
            }
            *state = Plain(u128::from_le_bytes((*block).into())).xor(keys.get(isa, last, i));
        }
    }
}
