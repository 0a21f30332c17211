//! Going back, for changes that can be checked only once they are made.

use rayon::prelude::*;

use crate::dex::{Class, FileInfo};
use crate::program::{Program, Registry, World};

/// The declarations of a program at one moment. It shares their code.
pub struct Checkpoint<'a>(Vec<Class<'a>>, Vec<FileInfo>, Registry, Option<World>, bool);

impl<'a> Program<'a> {
    pub fn checkpoint(&self) -> Checkpoint<'a> {
        let Program { classes, files, registry, world, is_restructured, .. } = self;
        let (classes, registry) =
            rayon::join(|| classes.par_iter().cloned().collect(), || registry.clone());
        Checkpoint(classes, files.clone(), registry, world.clone(), *is_restructured)
    }

    /// Names that were interned since stay, which does no harm.
    pub fn restore(&mut self, checkpoint: Checkpoint<'a>) {
        Checkpoint(self.classes, self.files, self.registry, self.world, self.is_restructured) =
            checkpoint;
        self.refresh();
    }
}
