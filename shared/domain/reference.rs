//! A producer's own name for what a record is about, such as `order-7`.
//!
//! Spellings that look the same are one reference, or a stray space would ship an order twice.
//! Letter case counts, since `aB3` and `Ab3` can be two orders. A stored record may hold
//! a reference that was never tidied, so whatever compares or looks for one goes through here.

use icu_normalizer::ComposingNormalizerBorrowed;

use super::limits::check_label;
use super::refusal::Refusal;
use super::typed;

/// The spelling in which a reference is stored. An accent is joined to its letter.
pub fn tidy(given: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(&typed::tidy(given)).into_owned()
}

/// As [`tidy`], but refuses what cannot be a reference.
pub fn checked(field: &str, given: &str) -> Result<String, Refusal> {
    let reference = tidy(given);
    check_label(field, &reference).map(|()| reference)
}

pub fn are_the_same(one: &str, other: &str) -> bool {
    one == other || tidy(one) == tidy(other)
}

/// The spellings under which a record with this reference can be stored: first as it is given, and
/// then tidied, if that differs.
pub fn spellings(given: &str) -> Vec<String> {
    let mut spellings = vec![given.to_owned(), tidy(given)];
    spellings.dedup();
    spellings
}

/// As [`spellings`], for a search. It also tries the stray spaces that the searcher cannot know of.
pub fn spellings_to_search(given: &str) -> Vec<String> {
    let tidy = tidy(given);
    let mut spellings = vec![format!("{tidy} "), format!(" {tidy}")];
    spellings.retain(|padded| padded != given);
    spellings.extend(self::spellings(given));
    spellings.reverse();
    spellings
}
