//! A pin in words: for a keep rule, its text and who wrote it.

use crate::audit::rule_origin;
use crate::program::{Why, World};
use crate::report::RuleSource;
use crate::rules::{Place, Rules};

#[derive(Clone, Copy)]
pub struct Reasons<'r> {
    pub world: &'r World,
    pub rules: &'r Rules,
}

impl Reasons<'_> {
    /// A rule takes a second line, for its place.
    pub fn tell(self, why: Why) -> String {
        match why {
            Why::Rule(place) => self.quote(place),
            Why::DoubtfulRule(place) => format!("probably {}", self.quote(place)),
            _ => self.world.explain(why),
        }
    }

    pub fn quote(self, place: Place) -> String {
        let keeps = Vec::from_iter(self.rules.keeps.iter().filter(|keep| keep.place == place));
        let text = Vec::from_iter(keeps.iter().map(|keep| &*keep.text)).join(" ");
        let author = match rule_origin::of(self.rules, keeps[0]) {
            (_, Some(library)) => format!("a rule of {library}"),
            (RuleSource::App, _) => match &keeps[0].origin {
                Some(file) => format!("your rule in {file}"),
                None => "your rule".into(),
            },
            (RuleSource::Library, _) => "a library's rule".into(),
            (RuleSource::Build, _) => "a rule of the Android Gradle Plugin".into(),
            (RuleSource::Manifest, _) => "aapt2's rule for the manifest or a layout".into(),
        };
        let file = self.rules.files[place.file as usize].display();
        format!("{text}\n      {author}, at {file}:{}", place.line)
    }
}
