//! What a misspelt name was meant to be.

/// The one of `known` that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let most_edits = (name.len() / 3).clamp(1, 3);
    let distances = known.into_iter().map(|known| (strsim::osa_distance(name, known), known));
    distances.min().filter(|&(distance, _)| distance <= most_edits).map(|(_, known)| known)
}
