//! Going back, for changes that can be checked only once they are made.

use crate::dex::DexFile;
use crate::program::lineage::Lineage;
use crate::program::link::Findings;
use crate::program::profile::Profile;
use crate::program::{Program, World};

/// The declarations of a program at one moment. It shares their code.
pub struct Checkpoint<'a> {
    files: Vec<DexFile<'a>>,
    profile: Profile,
    lineage: Lineage,
    findings: Findings,
    world: Option<World>,
}

impl<'a> Program<'a> {
    pub fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint {
            files: self.files.clone(),
            profile: self.profile.clone(),
            lineage: self.lineage.clone(),
            findings: self.findings.clone(),
            world: self.world.clone(),
        }
    }

    /// Names that were interned since stay, which does no harm.
    pub fn restore(&mut self, checkpoint: Checkpoint<'a>) {
        Checkpoint {
            files: self.files,
            profile: self.profile,
            lineage: self.lineage,
            findings: self.findings,
            world: self.world,
        } = checkpoint;
        self.refresh();
    }
}
