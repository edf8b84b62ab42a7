//! Numbers, dates and UUIDs as text, exactly as DuckDB's cast to `varchar` writes them.

/// Room for the text of any such value. The longest is a decimal: 39 digits, a sign and a point.
pub const MAX_CELL_LEN: usize = 48;

const SECONDS_PER_DAY: i64 = 86_400;

/// "00" to "99".
const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut number) = ([[0; 2]; 100], 0);
    while number < 100 {
        pairs[number] = [b'0' + number as u8 / 10, b'0' + number as u8 % 10];
        number += 1;
    }
    pairs
};

/// The text of one value, written straight to its place in a row.
pub struct CellText<'a> {
    room: &'a mut [u8],
    pub len: usize,
}

impl<'a> CellText<'a> {
    /// `room` must hold what will be written.
    #[inline]
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0 }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.room[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    #[inline]
    pub fn boolean(&mut self, value: bool) {
        // Five bytes are copied for both, since a branch on the value would often be mispredicted.
        self.bytes(&[*b"false", *b"true "][usize::from(value)]);
        self.len -= usize::from(value);
    }

    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) {
        self.bytes(itoa::Buffer::new().format(value).as_bytes());
    }

    /// `units / 10^scale`, with all its places: `-0.50`. A type that has no digits before the point
    /// gets no zero there either: `-.50`.
    #[inline]
    pub fn decimal(&mut self, units: i128, precision: usize, scale: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(units.unsigned_abs()) {
            Ok(short) => buffer.format(short),
            Err(_) => buffer.format(units.unsigned_abs()),
        };
        let (whole, places) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
        if units < 0 {
            self.bytes(b"-");
        }
        if whole.is_empty() && precision > scale {
            self.bytes(b"0");
        }
        self.bytes(whole);
        if scale > 0 {
            self.bytes(b".");
            for _ in places.len()..scale {
                self.bytes(b"0");
            }
            self.bytes(places);
        }
    }

    /// Days since 1970: `2024-02-29`, or `0044-03-15 (BC)`.
    #[inline]
    pub fn date(&mut self, days: i64) {
        if days.unsigned_abs() == i32::MAX as u64 {
            return self.infinity(days);
        }
        self.finite_date(days);
    }

    /// Ticks since 1970: `2024-02-29 13:05:09.25`, followed by `+00` if the type has a time zone.
    #[inline]
    pub fn timestamp<const TICKS_PER_SECOND: i64>(&mut self, ticks: i64, is_zoned: bool) {
        if ticks.unsigned_abs() == i64::MAX as u64 {
            return self.infinity(ticks);
        }
        let seconds = ticks.div_euclid(TICKS_PER_SECOND);
        self.finite_date(seconds.div_euclid(SECONDS_PER_DAY));
        let time = seconds.rem_euclid(SECONDS_PER_DAY) as u32;
        self.two_digits(b" ", time / 3600);
        self.two_digits(b":", time / 60 % 60);
        self.two_digits(b":", time % 60);
        let nanoseconds = ticks.rem_euclid(TICKS_PER_SECOND) * (1_000_000_000 / TICKS_PER_SECOND);
        if let nanoseconds @ 1.. = nanoseconds as u32 {
            self.two_digits(b".", nanoseconds / 10_000_000);
            self.two_digits(b"", nanoseconds / 100_000 % 100);
            self.two_digits(b"", nanoseconds / 1000 % 100);
            if TICKS_PER_SECOND > 1_000_000 {
                self.two_digits(b"", nanoseconds / 10 % 100);
                self.bytes(&[b'0' + (nanoseconds % 10) as u8]);
            }
            while self.room[self.len - 1] == b'0' {
                self.len -= 1;
            }
        }
        if is_zoned {
            self.bytes(b"+00");
        }
    }

    /// Takes the 16 bytes of a UUID.
    pub fn uuid(&mut self, bytes: &[u8]) {
        for (index, byte) in bytes.iter().enumerate() {
            if matches!(index, 4 | 6 | 8 | 10) {
                self.bytes(b"-");
            }
            self.bytes(
                &[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]),
            );
        }
    }

    /// DuckDB stores its infinite dates and timestamps as the type's largest number, or its negative.
    #[cold]
    fn infinity(&mut self, sign: i64) {
        self.bytes(if sign < 0 { b"-infinity" } else { b"infinity" });
    }

    #[inline]
    fn finite_date(&mut self, days: i64) {
        let (year, month, day) = gregorian(days);
        // There is no year 0: before the year 1 comes 1 BC.
        let written_year = if year < 1 { 1 - year } else { year };
        if written_year < 10_000 {
            self.two_digits(b"", written_year as u32 / 100);
            self.two_digits(b"", written_year as u32 % 100);
        } else {
            self.integer(written_year);
        }
        self.two_digits(b"-", month);
        self.two_digits(b"-", day);
        if year < 1 {
            self.bytes(b" (BC)");
        }
    }

    #[inline]
    fn two_digits<const N: usize>(&mut self, before: &[u8; N], number: u32) {
        self.bytes(before);
        self.bytes(&DIGIT_PAIRS[number as usize]);
    }
}

/// The year, month and day that lie `days` after 1970-01-01. Date libraries end long before the
/// millions of years that a column can hold.
///
/// The calendar repeats every 400 years. Years are counted from March here, so that a leap day is the
/// last day of its year, of its four years, and of its 400.
#[inline]
fn gregorian(days: i64) -> (i64, u32, u32) {
    const DAYS_IN_400_YEARS: u32 = 146_097;
    const DAYS_IN_4_YEARS: u32 = 1461;
    const DAYS_FROM_MARCH_OF_YEAR_0_TO_1970: i64 = 719_468;
    let days = days + DAYS_FROM_MARCH_OF_YEAR_0_TO_1970;
    let (cycle, day) =
        (days.div_euclid(DAYS_IN_400_YEARS.into()), days.rem_euclid(DAYS_IN_400_YEARS.into()));
    // Counted in quarters of a day, all centuries are equally long, and so are the years of a century.
    let quarters = 4 * day as u32 + 3;
    let (century, quarters) =
        (quarters / DAYS_IN_400_YEARS, quarters % DAYS_IN_400_YEARS / 4 * 4 + 3);
    let (year, day) = (quarters / DAYS_IN_4_YEARS, quarters % DAYS_IN_4_YEARS / 4);
    // From March on, the months' lengths repeat as 31, 30, 31, 30, 31: five months in 153 days.
    let (month, day) = ((5 * day + 2) / 153, (5 * day + 2) % 153 / 5 + 1);
    let year = 400 * cycle + i64::from(100 * century + year);
    if month < 10 { (year, month + 3, day) } else { (year + 1, month - 9, day) }
}
