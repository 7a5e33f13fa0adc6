//! One part of a split suite. Its tests are chosen by their paths and rows alone.

use std::num::NonZeroU16;
use std::str::FromStr;

use deskhand_base::text;

use crate::report::Shards;

/// The `index`th of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u16,
    count: NonZeroU16,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(index, count): (&str, &str)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(read);
        shard
            .filter(|shard| (1..=shard.count.get()).contains(&shard.index))
            .ok_or("write I/N with I from 1 to N, such as 2/4")
    }
}

impl Shard {
    /// Returns, for each of the suite's portable paths, whether it belongs to this shard. Paths are assigned in
    /// sorted order, because shells differ in the order that they give.
    pub fn split(self, paths: &[&str]) -> (Vec<bool>, Shards) {
        let mut sorted = paths.to_vec();
        sorted.sort_unstable();
        let rank = |path: &&str| sorted.partition_point(|other| other < path);
        let is_own = |path| rank(path) % usize::from(self.count.get()) + 1 == usize::from(self.index);
        let shards =
            Shards { indexes: vec![self.index], count: self.count.get(), fingerprint: fingerprint(&sorted) };
        (paths.iter().map(is_own).collect(), shards)
    }
}

/// The folders that all paths share are left out, since each machine may have its checkout elsewhere.
fn fingerprint(sorted: &[&str]) -> String {
    let (first, last) = (sorted.first().unwrap_or(&""), sorted.last().unwrap_or(&""));
    let folders = first.match_indices('/').map(|(at, _)| &first[..=at]);
    let shared = folders.take_while(|folder| last.starts_with(folder)).last().map_or(0, str::len);
    text::digest(sorted.iter().flat_map(|path| path[shared..].bytes().chain([0])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_the_order_nor_the_checkout_changes_a_shard() {
        let shard: Shard = "1/2".parse().unwrap();
        let (own, here) = shard.split(&["/a/s/B.json", "/a/s/a.json", "/a/s/x/c.json"]);
        let (own_there, there) = shard.split(&["D:/w/a.json", "D:/w/B.json", "D:/w/x/c.json"]);
        assert_eq!((own, own_there), (vec![true, false, true], vec![false, true, true]));
        assert_eq!(here, there);
        assert_ne!(here, shard.split(&["B.json", "a.json", "x/d.json"]).1);
        for wrong in ["0/2", "3/2", "1/0", "1", "-1/2", "1/2/3"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
