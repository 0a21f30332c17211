//! The wildcards of text profiles.

pub fn has_wildcard(pattern: &[u8]) -> bool {
    pattern.iter().any(is_wildcard)
}

/// `?` is one character and `*` any number of them, neither being `/` or `;`. `**` is any text.
///
/// All ways to match are followed at once, so the time is at most the product of the lengths.
pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let (prefix, mut pattern) =
        pattern.split_at(pattern.iter().position(is_wildcard).unwrap_or(pattern.len()));
    let Some(text) = text.strip_prefix(prefix) else { return false };
    let is_in_name = |byte: u8| !matches!(byte, b'/' | b';');
    let continues_character = |at: usize| text.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);

    // Whether the pattern so far matches so many bytes of the text.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    while let [first, rest @ ..] = pattern {
        pattern = rest;
        if *first == b'*' {
            let takes_all = rest.starts_with(b"*");
            pattern = &rest[usize::from(takes_all)..];
            for (at, &byte) in text.iter().enumerate() {
                reached[at + 1] |= reached[at] && (takes_all || is_in_name(byte));
            }
            continue;
        }
        reached[text.len()] = false;
        for (at, &byte) in text.iter().enumerate().rev() {
            if !std::mem::take(&mut reached[at]) {
                continue;
            }
            if *first != b'?' {
                reached[at + 1] |= byte == *first;
            } else if is_in_name(byte) && !continues_character(at) {
                let rest = (at + 1..).take_while(|&next| continues_character(next)).count();
                reached[at + 1 + rest] = true;
            }
        }
    }
    reached[text.len()]
}

fn is_wildcard(byte: &u8) -> bool {
    matches!(byte, b'*' | b'?')
}
