//! `--build-dir`: the options that follow from what the Android Gradle Plugin has left of a build.
//!
//! A build folder outlives its builds, so each file has to show that it belongs to the input.
//!
//! | File | How it shows that |
//! |---|---|
//! | The mapping | It has the id that the dex has. That also tells the variant |
//! | `r8.json` | It has the checksums of the dex |
//! | R8's rules, seeds, profile and Java resources | They are about as old as that mapping |
//! | aapt2's rules, native libraries | It need not: what they name is only kept |

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::mapping_files::{self, VariantMapping, beside, children};
use super::parts::Parts;
use crate::archive::{Archive, BuildMetadata, DexDigest, Staged};
use crate::error::Error;
use crate::options::{Options, name_of};

/// R8 writes its rules when it starts, and its mapping when it ends.
const LONGEST_R8_RUN: Duration = Duration::from_secs(3600);

impl Options {
    /// Fills in what [`build_dir`](Options::build_dir) stands for. A file that the options name
    /// stays, and their keep rules are added to the build's. `sdk` is where to find `android.jar`.
    ///
    /// A run does this itself, without an SDK.
    ///
    /// ```no_run
    /// let mut options = dexhone::Options::default();
    /// options.inputs = vec!["app/build/outputs/apk/release/app-release.apk".into()];
    /// options.output = Some("out.apk".into());
    /// options.build_dir = Some("app/build".into());
    /// let options = options.with_build_files(Some("/opt/android-sdk".as_ref()))?;
    /// dexhone::optimize(&options)?;
    /// println!("upload {:?}", options.mapping_out);
    /// # Ok::<(), dexhone::Error>(())
    /// ```
    pub fn with_build_files(mut self, sdk: Option<&Path>) -> Result<Options, Error> {
        let Some(folder) = self.build_dir.take() else { return Ok(self) };
        let build = Build::find(&folder, &self)?;
        let parts = Parts::open(&self)?;
        log::info!("the input is the variant {} of {}", build.variant(), folder.display());

        self.mapping_in.get_or_insert_with(|| build.mappings[0].path.clone());
        // `explain` has no output, and needs to know only that a mapping would be written.
        let output = self.output.clone().unwrap_or_else(|| "out".into());
        if self.partitioned_mapping_out.is_none() {
            self.mapping_out.get_or_insert_with(|| beside(&output, "mapping.txt"));
        }
        build.add_rules(&mut self);
        self.own_classes = build.own_classes();
        if self.metadata_in.is_none() {
            self.metadata_in = build.metadata(&parts)?;
        }
        if !parts.archive().is_some_and(Archive::is_app) {
            build.add_what_an_app_holds(&mut self, &output);
        }
        if self.lib.is_empty() {
            add_android_jar(&mut self, sdk, parts.archive())?;
        }
        Ok(self)
    }

    /// A folder near the input that would serve as its [`build_dir`](Options::build_dir).
    ///
    /// ```no_run
    /// let mut options = dexhone::Options::default();
    /// options.inputs = vec!["app/release/app-release.apk".into()];
    /// options.build_dir = options.find_build_dir();
    /// ```
    pub fn find_build_dir(&self) -> Option<PathBuf> {
        let mut near = mapping_files::build_dirs_near(self.inputs.first()?);
        near.find(|folder| Build::find(folder, self).is_ok())
    }

    /// Where [`build_dir`](Options::build_dir) has the new mapping written: `out-mapping.txt` for
    /// the output `out.apk`.
    ///
    /// ```
    /// let mut options = dexhone::Options::default();
    /// options.output = Some("dist/shop.aab".into());
    /// assert_eq!(options.default_mapping_out(), Some("dist/shop-mapping.txt".into()));
    /// ```
    pub fn default_mapping_out(&self) -> Option<PathBuf> {
        Some(beside(self.output.as_ref()?, "mapping.txt"))
    }
}

/// The variant that made the input.
struct Build<'b> {
    folder: &'b Path,
    /// Those with the input's id, the final one first.
    mappings: Vec<VariantMapping>,
}

impl<'b> Build<'b> {
    fn find(folder: &'b Path, options: &Options) -> Result<Build<'b>, Error> {
        let failed = |problem: String| Error::Failed(format!("{}: {problem}", folder.display()));
        let mut mappings = mapping_files::in_build_dir(folder);
        let Some(other) = mappings.first().map(|it| format!("{} has {}", it.variant, it.id)) else {
            return Err(failed(
                "has no outputs/mapping/VARIANT/mapping.txt of R8's. Name the build folder of the \
                 app's module, such as app/build, after a minified build"
                    .into(),
            ));
        };
        let ids = mapping_files::ids_of_input(options)?;
        let Some(id) = ids.first() else {
            return Err(failed(
                "cannot be matched to the input, whose dex has no map id of R8's. Pass the app of \
                 a minified variant, or leave out --build-dir"
                    .into(),
            ));
        };
        mappings.retain(|it| ids.contains(&it.id));
        // Flavors with the same code have the same mapping. The input's path then tells them apart.
        let path = letters(&options.inputs[0].to_string_lossy());
        let fit = |it: &&VariantMapping| {
            Reverse(path.contains(&letters(&it.variant)).then_some(it.variant.len()))
        };
        let Some(variant) = mappings.iter().min_by_key(fit).map(|it| it.variant.clone()) else {
            return Err(failed(format!(
                "is of another build: the input has the map id {id}, and {other}. Build the app \
                 again and pass what that makes, or leave out --build-dir and save far less"
            )));
        };
        mappings.retain(|it| it.variant == variant);
        Ok(Build { folder, mappings })
    }

    fn variant(&self) -> &str {
        &self.mappings[0].variant
    }

    fn intermediate(&self, artifact: &str) -> PathBuf {
        self.folder.join("intermediates").join(artifact).join(self.variant())
    }

    /// From AGP 8.3 each task has a folder of its own. A file outside those may be older.
    fn paths_of(&self, artifact: &str, name: &str) -> impl Iterator<Item = PathBuf> {
        let folder = self.intermediate(artifact);
        let files = children(&folder).into_iter().chain([folder]).map(move |it| it.join(name));
        files.filter(|path| path.exists())
    }

    /// Whether the run of R8 that wrote one of the mappings can have written this file too.
    fn is_of_r8(&self, path: &Path) -> bool {
        let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let mut ends = self.mappings.iter().filter_map(|it| written(&it.path));
        written(path).is_some_and(|time| {
            ends.any(|end| time <= end + LONGEST_R8_RUN && end <= time + LONGEST_R8_RUN)
        })
    }

    fn add_rules(&self, options: &mut Options) {
        // R8's reports move with its own mapping, which is the last.
        let mut all = self.mappings.iter().rev().map(|it| it.path.with_file_name("seeds.txt"));
        let found = all.find(|seeds| {
            self.is_of_r8(&seeds.with_file_name("configuration.txt"))
                && (options.seeds.is_some() || !seeds.exists() || self.is_of_r8(seeds))
        });
        let Some(seeds) = found else {
            let place = self.mappings[0].path.with_file_name("configuration.txt");
            // Alone, the user's rules would pass for all that the app needs.
            if options.keep_rules.iter().all(|it| !it.ends_with("configuration.txt")) {
                (options.keep_rules, options.seeds) = (Vec::new(), None);
                options.warnings.push(format!(
                    "{}: is missing, or it or seeds.txt is of another build than the mapping. So \
                     every class and member stays, and only code and line numbers shrink. Build \
                     the app again",
                    place.display()
                ));
            }
            return;
        };
        let aapt = ["merged_aapt_proguard_file", "aapt_proguard_file"].into_iter();
        let aapt = aapt.flat_map(|artifact| self.paths_of(artifact, "aapt_rules.txt")).next();
        if aapt.is_none() {
            options.warnings.push(format!(
                "{}: has no aapt_rules.txt. What the manifest and the layouts name stays, but the \
                 report cannot tell it from what other rules keep. Build the app again",
                self.intermediate("aapt_proguard_file").display()
            ));
        }
        let configuration = seeds.with_file_name("configuration.txt");
        options.keep_rules.splice(..0, [configuration].into_iter().chain(aapt));
        if seeds.exists() {
            options.seeds.get_or_insert(seeds);
        } else if options.seeds.is_none() {
            options.warnings.push(format!(
                "{}: is missing, so Dexhone has to guess what some rules matched, and saves less. \
                 Build the app again",
                seeds.display()
            ));
        }
    }

    /// What javac and kotlinc have made of the module's own sources, under the module's name.
    fn own_classes(&self) -> Vec<(String, PathBuf)> {
        let real = Staged::resolve(self.folder);
        // Flutter has `build/app` where others have `app/build`.
        let module = if real.ends_with("build") { real.parent().unwrap_or(&real) } else { &real };
        let name = format!(":{}", name_of(module).display());
        let compiled =
            ["javac", "built_in_kotlinc"].into_iter().flat_map(|it| self.paths_of(it, "classes"));
        let folders = compiled.chain([self.folder.join("tmp/kotlin-classes").join(self.variant())]);
        folders.filter(|it| it.is_dir()).map(|folder| (name.clone(), folder)).collect()
    }

    /// A bundle has its own.
    fn metadata(&self, parts: &Parts) -> Result<Option<PathBuf>, Error> {
        if parts.archive().is_some_and(Archive::is_bundle) {
            return Ok(None);
        }
        let files = parts.all[0].inputs[0].program()?;
        let Some(digest) = files.first().map(|it| DexDigest::of(&it.bytes)) else {
            return Ok(None);
        };
        let describes =
            |bytes: Vec<u8>| BuildMetadata::parse(&bytes).is_ok_and(|it| it.has(&digest));
        let mut all = self.paths_of("r8_metadata", "r8-metadata.dat");
        Ok(all.find(|path| std::fs::read(path).is_ok_and(describes)))
    }

    /// For input that is only dex.
    fn add_what_an_app_holds(&self, options: &mut Options, output: &Path) {
        let of_r8 = |artifact, name| {
            let is_r8s = |it: &PathBuf| it.to_string_lossy().contains("WithR8");
            self.paths_of(artifact, name).filter(is_r8s).find(|it| self.is_of_r8(it))
        };
        options.resources.extend(of_r8("merged_java_res", "base.jar"));
        options
            .resources
            .extend(Some(self.intermediate("merged_native_libs")).filter(|it| it.is_dir()));
        if let (None, Some(profile)) =
            (&options.profile_in, of_r8("r8_art_profile", "baseline-prof.txt"))
        {
            options.profile_in = Some(profile);
            options.profile_out.get_or_insert_with(|| beside(output, "baseline-prof.txt"));
        }
    }
}

/// That of the app's `compileSdk`, or else the newest.
fn add_android_jar(
    options: &mut Options,
    sdk: Option<&Path>,
    app: Option<&Archive>,
) -> Result<(), Error> {
    let wanted = app.map(Archive::compile_sdk_version).transpose()?.flatten();
    let platforms = sdk.into_iter().flat_map(|sdk| children(&sdk.join("platforms")));
    let jars = platforms.filter_map(|platform| {
        let name = platform.file_name()?.to_str()?.strip_prefix("android-")?;
        let level: u32 = name.split(['.', '-']).next()?.parse().ok()?;
        Some((Some(level) == wanted, level, Reverse(name.len()), platform.join("android.jar")))
    });
    match jars.filter(|it| it.3.is_file()).max() {
        Some((.., jar)) => options.lib.push(jar),
        None => options.warnings.push(
            "there is no platforms/android-N/android.jar under ANDROID_HOME, so more methods \
             stay and fewer are inlined. Set ANDROID_HOME to the SDK, or pass --lib"
                .into(),
        ),
    }
    Ok(())
}

/// `free/release`, `free-release` and `freeRelease` have the same.
fn letters(text: &str) -> String {
    text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}
