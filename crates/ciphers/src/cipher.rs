//! A block cipher with its key.

use std::sync::Arc;
use std::{fmt, ptr};

use abreast_lanes::secret::{Wiped, wipe};

use crate::ctr::Keystream;
use crate::error::{as_blocks, as_iv};
use crate::kernel::modes::{Chain, Functions, MAX_LANES, Parallel};
use crate::kernel::{Entry, Family, available, refill};
use crate::{Backend, Block, Ctr, Error, Kernel, aes, fox, serpent};

/// All three ciphers have round keys of one block each.
pub(crate) struct RoundKeys {
    pub encrypt: Wiped<Block>,
    pub decrypt: Wiped<Block>,
}

/// A block cipher's kernels, and how to share work among them.
pub(crate) struct Definition {
    pub family: Family<Functions>,
    /// Up to this many blocks go faster one by one than in the idle lanes of a wide kernel.
    pub few_blocks: usize,
}

/// AES, Serpent or FOX128 with an expanded key. Blocks and IVs have 16 bytes, and all modes work in
/// place and never pad.
///
/// Clones share the key, which is wiped when the last is dropped.
///
/// ```
/// use abreast_ciphers::Cipher;
///
/// let cipher = Cipher::serpent(&[7; 16])?;
/// let mut data = *b"two blocks of sixteen bytes each";
/// cipher.encrypt_cbc(&[9; 16], &mut data)?;
/// cipher.decrypt_cbc(&[9; 16], &mut data)?;
/// assert_eq!(&data, b"two blocks of sixteen bytes each");
/// # Ok::<(), abreast_ciphers::Error>(())
/// ```
#[derive(Clone)]
pub struct Cipher {
    definition: &'static Definition,
    keys: Arc<RoundKeys>,
    /// The highest backend whose kernels [`kernels`](Self::kernels) lists.
    ceiling: Backend,
    wide: &'static Entry<Functions>,
    /// The kernel for single blocks. If no one-lane kernel is constant-time, this is the wide kernel too.
    narrow: &'static Entry<Functions>,
}

impl Cipher {
    /// AES (FIPS 197).
    ///
    /// # Errors
    /// Unless the key has 16, 24 or 32 bytes.
    pub fn aes(key: &[u8]) -> Result<Self, Error> {
        Ok(Self::new(&aes::DEFINITION, aes::expand(key)?))
    }

    /// Serpent, in the byte order of NESSIE, libgcrypt and Botan.
    ///
    /// # Errors
    /// Unless the key has 16, 24 or 32 bytes.
    pub fn serpent(key: &[u8]) -> Result<Self, Error> {
        Ok(Self::new(&serpent::DEFINITION, serpent::expand(key)?))
    }

    /// FOX128, also called IDEA NXT128, with the usual 16 rounds.
    ///
    /// # Errors
    /// If the key has more than 32 bytes.
    pub fn fox128(key: &[u8]) -> Result<Self, Error> {
        Self::fox128_with_rounds(key, 16)
    }

    /// FOX128 with another number of rounds, for which no vector is published.
    ///
    /// # Errors
    /// If the key has more than 32 bytes, or the rounds are not from 12 to 255.
    pub fn fox128_with_rounds(key: &[u8], rounds: usize) -> Result<Self, Error> {
        Ok(Self::new(&fox::DEFINITION, fox::expand(key, rounds)?))
    }

    fn new(definition: &'static Definition, keys: RoundKeys) -> Self {
        let first = &definition.family.entries[0];
        Self {
            definition,
            keys: Arc::new(keys),
            ceiling: Backend::Portable,
            wide: first,
            narrow: first,
        }
        .up_to(Backend::best())
    }

    fn up_to(self, backend: Backend) -> Self {
        let family = &self.definition.family;
        let wide = family.best(backend);
        let suits = |kernel: &Kernel| kernel.lanes() == 1 && kernel.is_constant_time();
        let narrow = family.usable(backend).rfind(|entry| suits(&entry.kernel)).unwrap_or(wide);
        Self { ceiling: backend, wide, narrow, ..self }
    }

    /// Uses nothing above `backend`.
    ///
    /// # Errors
    /// If the CPU lacks the backend.
    pub fn with_backend(self, backend: Backend) -> Result<Self, Error> {
        Ok(self.up_to(available(backend)?))
    }

    /// Uses the kernel of this name for everything, whatever the backend, constant-time or not.
    ///
    /// # Errors
    /// If this CPU can run no kernel of that name.
    pub fn with_kernel(self, name: &str) -> Result<Self, Error> {
        let entry = self.definition.family.named(name)?;
        Ok(Self { wide: entry, narrow: entry, ..self })
    }

    /// The cipher's kernels that this CPU can run, up to any [backend](Self::with_backend) set.
    pub fn kernels(&self) -> impl Iterator<Item = &'static Kernel> + use<> {
        self.definition.family.usable(self.ceiling).map(|entry| &entry.kernel)
    }

    /// The kernel that takes the bulk of the data.
    pub fn kernel(&self) -> &'static Kernel {
        &self.wide.kernel
    }

    /// Encrypts each block on its own. Equal blocks stay equal, so this is a part for other modes
    /// and no way to hide data.
    ///
    /// # Errors
    /// Unless the data is whole blocks.
    pub fn encrypt_ecb(&self, data: &mut [u8]) -> Result<(), Error> {
        self.run(&mut Parallel::Encrypt, as_blocks(data)?);
        Ok(())
    }

    /// Decrypts each block on its own.
    ///
    /// # Errors
    /// Unless the data is whole blocks.
    pub fn decrypt_ecb(&self, data: &mut [u8]) -> Result<(), Error> {
        self.run(&mut Parallel::Decrypt, as_blocks(data)?);
        Ok(())
    }

    /// The keystream of CTR mode. `iv` is the first block of a 128-bit big-endian counter.
    ///
    /// # Errors
    /// Unless the IV has 16 bytes.
    pub fn ctr(&self, iv: &[u8]) -> Result<Ctr, Error> {
        Ok(Ctr::new(self.clone(), as_iv(iv)?))
    }

    /// Encrypts or decrypts a whole message in CTR mode, in place. That saves the 20 ns that a
    /// [`Ctr`] takes to share the keys. As with [`ctr`](Self::ctr), never use a counter twice with one key.
    ///
    /// # Errors
    /// Unless the IV has 16 bytes.
    pub fn apply_ctr(&self, iv: &[u8], data: &mut [u8]) -> Result<(), Error> {
        Keystream::new(as_iv(iv)?).apply(self, data);
        Ok(())
    }

    /// Encrypts in CBC mode. Each block waits for the one before, so one message fills one lane;
    /// see [`encrypt_cbc_many`](Self::encrypt_cbc_many). The IV must be unpredictable.
    ///
    /// # Errors
    /// Unless the IV has 16 bytes and the data is whole blocks.
    pub fn encrypt_cbc(&self, iv: &[u8], data: &mut [u8]) -> Result<(), Error> {
        self.run_chains([self.chain(iv, data)?]);
        Ok(())
    }

    /// Decrypts in CBC mode.
    ///
    /// # Errors
    /// Unless the IV has 16 bytes and the data is whole blocks.
    pub fn decrypt_cbc(&self, iv: &[u8], data: &mut [u8]) -> Result<(), Error> {
        self.run(&mut Parallel::CbcDecrypt(as_iv(iv)?), as_blocks(data)?);
        Ok(())
    }

    /// Encrypts many messages in CBC mode, side by side, each with its own cipher, key, IV and length.
    ///
    /// ```
    /// use abreast_ciphers::Cipher;
    ///
    /// let (alice, bob) = (Cipher::aes(&[1; 16])?, Cipher::aes(&[2; 32])?);
    /// let (mut short, mut long) = ([0; 16], [0; 160]);
    /// Cipher::encrypt_cbc_many([(&alice, &[3; 16][..], &mut short[..]), (&bob, &[4; 16], &mut long)])?;
    /// # Ok::<(), abreast_ciphers::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`encrypt_cbc`](Self::encrypt_cbc) for any message. No message is then changed.
    pub fn encrypt_cbc_many<'a>(
        messages: impl IntoIterator<Item = (&'a Self, &'a [u8], &'a mut [u8])>,
    ) -> Result<(), Error> {
        let chains =
            messages.into_iter().map(|(cipher, iv, data)| Ok((cipher, cipher.chain(iv, data)?)));
        let mut chains = chains.collect::<Result<Vec<_>, Error>>()?;
        // Messages can share lanes if they have the same kernels and the same number of round keys.
        let kind = |cipher: &Self| {
            (ptr::from_ref(cipher.wide), ptr::from_ref(cipher.narrow), cipher.keys.encrypt.len())
        };
        chains.sort_by_key(|(cipher, _)| kind(cipher));
        while let Some(&(cipher, _)) = chains.last() {
            let first = chains.partition_point(|(other, _)| kind(other) < kind(cipher));
            cipher.run_chains(chains.drain(first..).map(|(_, chain)| chain));
        }
        Ok(())
    }

    fn chain<'a>(&'a self, iv: &[u8], data: &'a mut [u8]) -> Result<Chain<'a>, Error> {
        Ok(Chain { keys: &self.keys.encrypt, last: as_iv(iv)?, blocks: as_blocks(data)? })
    }

    fn run_chains<'a>(&self, chains: impl IntoIterator<Item = Chain<'a>>) {
        refill(
            chains,
            |chain| chain.blocks.len(),
            self.wide.kernel.lanes(),
            |live, blocks| {
                let entry = if live.len() == 1 { self.narrow } else { self.wide };
                (entry.functions.chained)(live, blocks);
                for chain in live {
                    chain.last = chain.blocks[blocks - 1];
                    chain.blocks = &mut std::mem::take(&mut chain.blocks)[blocks..];
                }
            },
        );
    }

    /// Runs `mode` on any number of blocks. A last group that is not full may be filled up with
    /// dummy blocks, which advances the counter or IV in `mode` too far. So `mode` must not be used
    /// again.
    pub(crate) fn run(&self, mode: &mut Parallel, blocks: &mut [Block]) {
        let keys = match mode {
            Parallel::Encrypt | Parallel::Ctr(_) => &self.keys.encrypt,
            Parallel::Decrypt | Parallel::CbcDecrypt(_) => &self.keys.decrypt,
        };
        let lanes = self.wide.kernel.lanes();
        let (groups, rest) = blocks.split_at_mut(blocks.len() - blocks.len() % lanes);
        if !groups.is_empty() {
            (self.wide.functions.parallel)(keys, mode, groups);
        }
        if rest.is_empty() {
            return;
        }
        if self.narrow.kernel.lanes() == 1 && rest.len() <= self.definition.few_blocks {
            return (self.narrow.functions.parallel)(keys, mode, rest);
        }
        let group = &mut [[0; 16]; MAX_LANES][..lanes];
        group[..rest.len()].copy_from_slice(rest);
        (self.wide.functions.parallel)(keys, mode, group);
        rest.copy_from_slice(&group[..rest.len()]);
        wipe(group);
    }
}

impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.definition.family.name)
            .field("kernel", &self.kernel().name())
            .finish_non_exhaustive()
    }
}
