//! How sure a match is, since R8 may have changed what a rule described.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    Maybe,
    Yes,
}

impl Fit {
    pub fn of(is_match: bool, is_in_doubt: bool) -> Fit {
        match (is_match, is_in_doubt) {
            (true, _) => Fit::Yes,
            (false, true) => Fit::Maybe,
            (false, false) => Fit::No,
        }
    }
}

/// Whether R8 may have changed what is being matched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// It has not run, or the caller allows for it.
    Untouched,
    /// This rule told it to keep the item.
    Kept,
    /// Nothing kept R8 from changing the item.
    Exposed,
}
