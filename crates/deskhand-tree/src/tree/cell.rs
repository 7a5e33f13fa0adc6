//! Places in a grid, written as in a spreadsheet: `B4`, `A1:C20`.

use std::str::FromStr;

use deskhand_base::{Error, ErrorType, text};

/// A cell's row and column, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub row: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRange {
    pub first: Address,
    pub last: Address,
}

impl Address {
    pub fn parse(name: &str) -> Option<Self> {
        let (letters, digits) = name.split_at(name.find(|c: char| !c.is_ascii_alphabetic())?);
        if !(1..=3).contains(&letters.len()) || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let column = letters
            .bytes()
            .fold(0, |sum, letter| sum * 26 + u32::from(letter.to_ascii_uppercase() - b'A') + 1);
        Some(Self { row: digits.parse::<u32>().ok()?.checked_sub(1)?, column: column - 1 })
    }

    /// `A` for 0, `AA` for 26.
    pub fn column_name(column: u32) -> String {
        let before = (column / 26).checked_sub(1).map(Self::column_name).unwrap_or_default();
        format!("{before}{}", char::from(b'A' + (column % 26) as u8))
    }

    pub fn name(self) -> String {
        format!("{}{}", Self::column_name(self.column), u64::from(self.row) + 1)
    }

    fn combine(self, other: Self, pick: fn(u32, u32) -> u32) -> Self {
        Self { row: pick(self.row, other.row), column: pick(self.column, other.column) }
    }
}

impl CellRange {
    pub fn cells(self) -> u64 {
        (u64::from(self.last.row - self.first.row) + 1)
            * (u64::from(self.last.column - self.first.column) + 1)
    }

    pub fn contains(self, cell: Address) -> bool {
        self.intersection(Self { first: cell, last: cell }).is_some()
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            first: self.first.combine(other.first, u32::min),
            last: self.last.combine(other.last, u32::max),
        }
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let (first, last) =
            (self.first.combine(other.first, u32::max), self.last.combine(other.last, u32::min));
        (first.row <= last.row && first.column <= last.column).then_some(Self { first, last })
    }
}

impl FromStr for CellRange {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self, Error> {
        let (one, other) = source.split_once(':').unwrap_or((source, source));
        let single = |name: &str| Address::parse(name.trim()).map(|cell| Self { first: cell, last: cell });
        single(one).zip(single(other)).map(|(one, other)| one.union(other)).ok_or_else(|| {
            let message = format!("{} is not a range of cells.", text::excerpt(source, 40));
            ErrorType::InvalidParameter.because(message).with_hint("Write it like A1:C20.")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_as_in_a_spreadsheet() {
        for (name, column) in [("A", 0), ("Z", 25), ("AA", 26), ("ZZ", 701), ("XFD", 16_383)] {
            assert_eq!(Address::parse(&format!("{name}7")), Some(Address { row: 6, column }));
            assert_eq!(Address::column_name(column), name);
        }
    }

    #[test]
    fn a_range_may_name_its_corners_in_any_order_and_nothing_else_parses() {
        assert_eq!("c20:A1".parse::<CellRange>().unwrap().cells(), 60);
        for bad in ["", "A0", "A", "1", "A1:", "ABCD1", "A1B", "É1", "A99999999999"] {
            assert!(bad.parse::<CellRange>().is_err(), "{bad}");
        }
    }
}
