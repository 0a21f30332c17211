//! The parts of an archive that belong to its signatures.

/// The files of a JAR signature (scheme v1), and the certificate hash of a source stamp.
pub fn is_signature_entry(name: &str) -> bool {
    if name == "stamp-cert-sha256" {
        return true;
    }
    let name = name.to_ascii_uppercase();
    name.strip_prefix("META-INF/").is_some_and(|file| {
        let is_signature = [".SF", ".RSA", ".DSA", ".EC"].iter().any(|end| file.ends_with(end));
        !file.contains('/') && (is_signature || file.starts_with("SIG-"))
    })
}

pub fn is_jar_manifest(name: &str) -> bool {
    name.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
}

/// Schemes v2 and later live in a block that ends where the central directory starts.
pub fn ends_with_signing_block(before_directory: &[u8]) -> bool {
    before_directory.ends_with(b"APK Sig Block 42")
}

/// A JAR manifest without the digests that signing added, and without the sections that held
/// nothing else. What remains is kept byte for byte.
pub fn strip_digests(manifest: &[u8]) -> Vec<u8> {
    let mut stripped = Vec::new();
    let mut lines = manifest.split_inclusive(|&byte| byte == b'\n').peekable();
    let mut is_main_section = true;
    while lines.peek().is_some() {
        let section_start = stripped.len();
        let mut has_content = is_main_section;
        let mut in_digest = false;
        for line in lines.by_ref() {
            if matches!(line, b"\n" | b"\r\n") {
                stripped.extend_from_slice(line);
                break;
            }
            // A line that starts with a space continues the attribute before it.
            if !line.starts_with(b" ") {
                let key = line.split(|&byte| byte == b':').next().unwrap_or(line);
                let key = key.to_ascii_lowercase();
                in_digest = !is_main_section && key.ends_with(b"-digest");
                has_content |= !in_digest && key != b"name";
            }
            if !in_digest {
                stripped.extend_from_slice(line);
            }
        }
        if !has_content {
            stripped.truncate(section_start);
        }
        is_main_section = false;
    }
    stripped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signature_files_sit_directly_in_meta_inf() {
        for name in ["META-INF/CERT.SF", "META-INF/a.rsa", "META-INF/K.EC", "META-INF/SIG-X"] {
            assert!(is_signature_entry(name), "{name}");
        }
        for name in ["META-INF/MANIFEST.MF", "META-INF/keys/a.RSA", "assets/CERT.RSA"] {
            assert!(!is_signature_entry(name), "{name}");
        }
    }

    #[test]
    fn digests_go_and_other_attributes_stay() {
        let signed = "Manifest-Version: 1.0\nMain-Class: Main\n\n\
            Name: a/long\n /name\nSHA-512-Digest: abc\n def\n\n\
            Name: sealed/\nSHA1-Digest: abc\n def\nSealed: tr\n ue\n\n\
            Name: last\nSHA-256-Digest: abc";
        let stripped = "Manifest-Version: 1.0\nMain-Class: Main\n\n\
            Name: sealed/\nSealed: tr\n ue\n\n";
        for ending in ["\n", "\r\n"] {
            let found = strip_digests(signed.replace('\n', ending).as_bytes());
            assert_eq!(String::from_utf8(found).unwrap(), stripped.replace('\n', ending));
        }
    }
}
