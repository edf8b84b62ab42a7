//! Stands in for `mapping` where nothing tells whether a file is cached, so none is ever mapped.

pub fn prepare() -> bool {
    false
}

pub enum Window {}

impl Window {
    pub fn map(_: &std::fs::File, _: u64, _: usize, _: usize) -> Option<Self> {
        None
    }

    pub fn bytes(&self) -> &[u8] {
        match *self {}
    }

    pub fn is_spoilt(&self) -> bool {
        match *self {}
    }
}

pub fn faults() -> [u64; 2] {
    [0; 2]
}
