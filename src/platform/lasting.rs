//! The library's classes that every device has, although only `--lib` can say what is in them.

/// The descriptor of each class in `lasting.txt`.
pub fn lasting_classes() -> impl Iterator<Item = String> {
    let lines = include_str!("lasting.txt").lines().filter(|line| !line.starts_with('#'));
    let mut package = "";
    lines.flat_map(move |line| {
        let classes = line.strip_prefix(' ').unwrap_or_else(|| {
            package = line;
            ""
        });
        classes.split_whitespace().map(move |class| format!("L{package}/{class};"))
    })
}
