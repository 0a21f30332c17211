use std::fs;

use super::*;

const XML: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<api version="4">
    <sdk id="30" shortname="R-ext" name="R Extensions"/>
    <class name="a/View" since="1">
        <extends name="a/Text" removed="9"/>
        <method name="&lt;init>(I)V"/>
        <method name="draw()V" deprecated="30"/>
        <method name="blur()V" since="31"/>
        <method name="gone()V" removed="33"/>
        <method name="minor()V" since="36.1"/>
        <field name="id" since="23"/>
        <field name="hidden"/>
        <method name="extended()V" since="33" sdks="30:3,31:3"/>
        <method name="backported()V" since="33" sdks="30:4,0:34"/>
    </class>
    <class name="a/Text" since="21">
        <extends name="a/View"/>
        <implements name="a/Closing" since="31"/>
        <field name="hidden" since="30"/>
    </class>
    <class name="a/Closing"><method name="close()V"/><extends name="a/Closing"/></class>
    <class name="a/Removed" since="1" removed="23"/>
</api>"#;

#[test]
fn a_member_is_there_from_the_level_of_all_that_leads_to_it() {
    let saved = format!("\u{feff}{}", XML.replace('\n', "\r\n"));
    let levels = ApiLevels::parse(saved.as_bytes()).unwrap();
    for (class, member, first) in [
        ("a/View", "<init>(I)V", Some(1)),
        ("a/Text", "<init>(I)V", None),
        ("a/Text", "draw()V", Some(21)),
        ("a/Text", "id", Some(23)),
        ("a/Text", "blur()V", Some(31)),
        ("a/Text", "close()V", Some(31)),
        ("a/View", "close()V", None),
        ("a/View", "gone()V", None),
        ("a/View", "minor()V", Some(37)),
        ("a/View", "extended()V", None),
        ("a/View", "backported()V", Some(34)),
        ("a/Text", "hidden", Some(30)),
    ] {
        assert_eq!((1..50).find(|&it| levels.has_member(it, class, member)), first, "{member}");
    }
    assert!(levels.has_class(21, "a/Text") && !levels.has_class(20, "a/Text"));
    assert!(!levels.has_class(21, "a/Removed"));
}

#[test]
fn a_file_that_is_no_list_of_levels_is_refused_with_its_place() {
    let error = |xml: &str| ApiLevels::parse(xml.as_bytes()).unwrap_err().to_string();
    assert_eq!(error(&XML.replace("\"23\"", "\"M\"")), "at line 11: expected an API level");
    assert_eq!(error("<manifest/>"), "at line 1: expected <api>");
    assert!(error(&XML[..300]).starts_with("is not XML"));
}

#[test]
fn the_cache_is_read_by_content_and_made_again_when_damaged() {
    let directory = tempfile::tempdir().unwrap();
    let cached =
        |xml: &str| cached_levels(xml.as_bytes(), Some(&directory.path().join("new"))).unwrap();
    let files = || fs::read_dir(directory.path().join("new")).unwrap().map(|it| it.unwrap().path());
    let levels = ApiLevels::parse(XML.as_bytes()).unwrap();
    rayon::scope(|scope| (0..8).for_each(|_| scope.spawn(|_| assert_eq!(cached(XML), levels))));
    let [path] = &files().collect::<Vec<_>>()[..] else { panic!("the runs left several files") };
    let whole = fs::read(path).unwrap();

    assert_eq!(cached("<api/>"), ApiLevels::default());
    fs::copy(files().find(|it| it != path).unwrap(), path).unwrap();
    assert_eq!(cached(XML), ApiLevels::default(), "the file is not read");

    let flipped = whole.iter().enumerate().map(|(at, &byte)| byte ^ u8::from(at == 20));
    for damaged in [whole[..2].to_vec(), whole[..40].to_vec(), flipped.collect()] {
        fs::write(path, damaged).unwrap();
        assert_eq!(cached(XML), levels);
        assert_eq!(fs::read(path).unwrap(), whole);
    }
    assert_eq!(cached_levels(XML.as_bytes(), Some(path)).unwrap(), levels);
}
