//! Checking an app without changing it.

use rayon::prelude::*;

use crate::dex::{Code, Method};
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::options::Options;
use crate::program::Program;
use crate::typecheck;

/// Reads the inputs with all checks of their structure, and checks the types in every method.
///
/// Only `inputs`, `lib` and `threads` matter. A file that cannot be read is an error. With the
/// feature `art-verifier`, so is one that ART's own verifier of files refuses.
///
/// ```
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// assert!(dexhone::verify(&options)?.failures.is_empty());
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn verify(options: &Options) -> Result<Verification, Error> {
    options.thread_pool()?.install(|| {
        let opened = OpenInputs::open(options)?;
        let files = opened.unpack()?;
        let program = files.load()?;
        #[cfg(feature = "art-verifier")]
        ask_art(&files.dex)?;

        let mut verification = Verification::default();
        for (classes, input) in program.classes_by_file().into_iter().zip(&files.dex) {
            let methods = classes.iter().flat_map(|class| &class.methods);
            let methods: Vec<_> = methods.filter_map(|it| Some((it, it.code.as_ref()?))).collect();
            verification.methods += methods.len();
            verification.failures.par_extend(methods.into_par_iter().filter_map(
                |(method, code)| {
                    let fault = check(&program, method, code).err()?;
                    Some(format!("{}: {}: {fault}", input.place, program.names.show(method.id)))
                },
            ));
        }
        Ok(verification)
    })
}

/// What [`verify`] found.
///
/// ```
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// let dexhone::Verification { methods, failures, .. } = dexhone::verify(&options)?;
/// assert!(methods > 0);
/// assert!(failures.is_empty(), "{}", failures.join("\n"));
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// How many methods have code.
    pub methods: usize,
    /// A line for each method that failed, in input order: its file, its name and the fault.
    pub failures: Vec<String>,
}

#[cfg(feature = "art-verifier")]
fn ask_art(files: &[crate::archive::InputFile<'_>]) -> Result<(), Error> {
    let art = dexhone_art_verifier::Verifier::load().map_err(Error::Failed)?;
    files.iter().try_for_each(|file| {
        art.verify(&file.bytes).map_err(|fault| {
            Error::Failed(format!("{}: ART refuses it: {fault}. Build it again", file.place))
        })
    })
}

fn check(program: &Program<'_>, method: &Method<'_>, code: &Code<'_>) -> Result<(), String> {
    let body = code.decode().map_err(|fault| fault.to_string())?;
    let result = typecheck::check(program, method.id, method.access, &body);
    // What the checker had to assume about unknown classes is for the device to decide.
    result.map(drop).map_err(|fault| fault.to_string())
}
