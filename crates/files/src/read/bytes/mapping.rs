//! Parts of files mapped into memory, in a way that cannot kill the process.
//!
//! Touching a mapped page raises `SIGBUS` if the file has shrunk or the page cannot be read. The
//! handler here then puts zeros in the place of that whole window and marks it as *spoilt*. The
//! hashing runs on, and its result is thrown away. Any other `SIGBUS` goes where it went before.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::mem::{transmute, zeroed};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Where a window lies. A handler may take no lock, so each field is an atomic.
struct Slot {
    is_taken: AtomicBool,
    start: AtomicUsize,
    /// Zero unless the window is mapped.
    len: AtomicUsize,
    is_spoilt: AtomicBool,
}

static SLOTS: [Slot; 256] = [const {
    let (start, len) = (AtomicUsize::new(0), AtomicUsize::new(0));
    Slot { is_taken: AtomicBool::new(false), start, len, is_spoilt: AtomicBool::new(false) }
}; 256];

/// The action that ours has replaced, or `None` if ours could not be installed.
static FORMER_ACTION: OnceLock<Option<libc::sigaction>> = OnceLock::new();

fn install_handler() -> Option<libc::sigaction> {
    // SAFETY: all zeros are a valid `sigaction`, and `on_bus_error` has the signature that
    // `SA_SIGINFO` calls for.
    unsafe {
        let (mut action, mut former) = (zeroed::<libc::sigaction>(), zeroed());
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        (libc::sigaction(libc::SIGBUS, &action, &mut former) == 0).then_some(former)
    }
}

/// A fault in a thread that blocks the signal kills the process, whatever its handler.
fn is_blocked() -> bool {
    // SAFETY: all zeros are a valid set, and without a new mask the call only fills it in.
    unsafe {
        let mut mask = zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut mask) != 0
            || libc::sigismember(&mask, libc::SIGBUS) != 0
    }
}

/// Makes mapping safe for this thread and those that it starts. Returns whether it is.
pub fn prepare() -> bool {
    !is_blocked() && FORMER_ACTION.get_or_init(install_handler).is_some()
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a valid `info`, which has an address if its code is that of a fault.
    let address = unsafe { ((*info).si_code > 0).then(|| (*info).si_addr().addr()) };
    for slot in &SLOTS {
        // Reading `start` twice makes sure that both numbers are of one window.
        let (start, len) = (slot.start.load(SeqCst), slot.len.load(SeqCst));
        if address.is_some_and(|it| it.wrapping_sub(start) < len)
            && slot.start.load(SeqCst) == start
        {
            slot.is_spoilt.store(true, SeqCst);
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
            // SAFETY: the range is that of a window, which the faulting thread has borrowed. So it is
            // ours to replace, and stays mapped meanwhile.
            if unsafe { libc::mmap(start as _, len, libc::PROT_READ, flags, -1, 0) }
                != libc::MAP_FAILED
            {
                return;
            }
        }
    }
    type Plain = extern "C" fn(c_int);
    type Informed = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    // SAFETY: the former action is one that the system has given us, and its flags tell the signature of its
    // handler. The other calls are allowed in a handler.
    unsafe {
        let former = FORMER_ACTION.get().copied().flatten().unwrap_or(zeroed());
        match former.sa_sigaction {
            libc::SIG_IGN if address.is_none() => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if former.sa_flags & libc::SA_SIGINFO == 0 => {
                transmute::<usize, Plain>(handler)(signal)
            }
            handler => transmute::<usize, Informed>(handler)(signal, info, context),
        }
    }
}

/// Some bytes of a file. They change if the file does, so they are good for nothing but hashing,
/// where no branch and no address depends on them being stable.
pub struct Window {
    slot: &'static Slot,
    /// The part of the mapping that was asked for.
    wanted: Range<usize>,
}

impl Window {
    /// The mapping is widened to multiples of `align`, a power of two. `None` if the file cannot be
    /// mapped. [`prepare`] must have said yes, or a fault is fatal.
    pub fn map(file: &File, offset: u64, len: usize, align: usize) -> Option<Self> {
        let align = align.max(rustix::param::page_size());
        let skipped = (offset % align as u64) as usize;
        let wanted = skipped..skipped + len;
        let (offset, len) =
            ((offset - skipped as u64).try_into().ok()?, wanted.end.next_multiple_of(align));
        let slot = SLOTS
            .iter()
            .find(|slot| !slot.is_taken.load(SeqCst) && !slot.is_taken.swap(true, SeqCst))?;
        let (window, flags) = (Self { slot, wanted }, libc::MAP_SHARED);
        // SAFETY: the system chooses an address that is not in use.
        let start = unsafe {
            libc::mmap(null_mut(), len, libc::PROT_READ, flags, file.as_raw_fd(), offset)
        };
        (start != libc::MAP_FAILED).then(|| {
            slot.is_spoilt.store(false, SeqCst);
            slot.start.store(start.expose_provenance(), SeqCst);
            slot.len.store(len, SeqCst);
            window
        })
    }

    pub fn bytes(&self) -> &[u8] {
        let start =
            std::ptr::with_exposed_provenance(self.slot.start.load(SeqCst) + self.wanted.start);
        // SAFETY: the range lies in the mapping, which is readable until `self` is dropped, by the handler
        // if need be.
        unsafe { std::slice::from_raw_parts(start, self.wanted.len()) }
    }

    /// Whether some of the bytes so far may have been zeros in place of the file's.
    pub fn is_spoilt(&self) -> bool {
        self.slot.is_spoilt.load(SeqCst)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if let len @ 1.. = self.slot.len.swap(0, SeqCst) {
            // SAFETY: the range is this window's, and nothing borrows it any more.
            unsafe { libc::munmap(self.slot.start.load(SeqCst) as _, len) };
        }
        self.slot.is_taken.store(false, SeqCst);
    }
}

/// This thread's page faults so far: those that had to wait for the storage, and the others.
pub fn faults() -> [u64; 2] {
    // SAFETY: all zeros are a valid `rusage`, which the call only fills in.
    unsafe {
        let mut usage = zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        [usage.ru_majflt as u64, usage.ru_minflt as u64]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_spoils_only_its_own_window() {
        assert!(prepare());
        let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let windows = files.each_ref().map(|mut file| {
            std::io::Write::write_all(&mut file, &[7; 200_000]).unwrap();
            Window::map(file, 100, 199_900, 2 << 20).unwrap()
        });
        files[0].set_len(1000).unwrap();
        let sums = windows
            .each_ref()
            .map(|it| it.bytes().iter().map(|&byte| u64::from(byte)).sum::<u64>());
        assert!(std::hint::black_box(sums)[0] < sums[1] && sums[1] == 7 * 199_900);
        assert_eq!(windows.each_ref().map(Window::is_spoilt), [true, false]);
    }
}
