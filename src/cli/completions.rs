//! The scripts that complete the command in a shell.

use std::io::{self, Write};

use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::Shell;

use super::args::Cli;

pub fn write(shell: Shell, out: &mut impl Write) -> io::Result<()> {
    let mut command = Cli::command().mut_subcommands(|it| it.mut_args(offer_passes));
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "dexhone", &mut script);
    out.write_all(&script)
}

/// Only here does clap know the passes. The library checks their names, for all its hosts.
fn offer_passes(arg: Arg) -> Arg {
    match arg.get_long() {
        Some("disable" | "only") => {
            arg.value_parser(PossibleValuesParser::new(dexhone::passes().map(|(name, _)| name)))
        }
        _ => arg,
    }
}
