//! What a pass reports: how much it changed, and why it left the rest.

use super::Failure;
use crate::dex::{MethodId, TypeId};
use crate::program::{Immovable, Item};

/// What a pass did to one function or to the program, and what it left alone.
#[derive(Default)]
pub struct PassStats {
    pub changes: usize,
    pub declined: Vec<Decline>,
    /// The classes and members that a whole-program pass has left alone, for `explain`.
    pub refusals: Vec<(Item, Decline)>,
    /// The class of each allocation that has gone, or moved to where its object escapes.
    pub allocations: Vec<TypeId>,
    /// The methods whose new code failed a check, and why. A whole-program pass withdraws those.
    pub reverted: Vec<(MethodId, String)>,
}

impl PassStats {
    pub fn decline(&mut self, item: Item, reason: Decline) {
        self.declined.push(reason);
        self.refusals.push((item, reason));
    }

    /// The candidate, if the verdict on the item allows one. Otherwise it records why not.
    pub fn admit<T>(&mut self, item: Item, verdict: Result<T, Decline>) -> Option<T> {
        verdict.map_err(|reason| self.decline(item, reason)).ok()
    }

    /// The result of work on one method, if there is one. Otherwise it records why not.
    pub fn accept<T>(&mut self, method: MethodId, result: Result<T, Failure>) -> Option<T> {
        let item = Item::Method(method);
        match result {
            Ok(value) => return Some(value),
            Err(Failure::Untouchable | Failure::Skipped(_)) => self.decline(item, Decline::OddCode),
            Err(Failure::Unproven) => self.decline(item, Decline::Unproven),
            Err(Failure::Reverted(why)) => self.reverted.push((method, why)),
        }
        None
    }
}

/// Why a pass left something that it had looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, thiserror::Error)]
pub enum Decline {
    #[error("the result is a NaN or an exception, or would hide a resource id")]
    NotAConstant,
    #[error("the instruction may throw")]
    MayThrow,
    #[error("the read may initialize a class")]
    MayInitialize,
    #[error("a call of the method initializes its class")]
    Initializes,
    #[error("something that would change is pinned")]
    Pinned,
    #[error("the method is excluded from this pass")]
    Excluded,
    #[error("the new name is taken")]
    NameTaken,
    #[error("the method overrides another, or is overridden")]
    Overrides,
    #[error("the class has a supertype or a subclass")]
    Inheritance,
    #[error("the class has instance fields")]
    HasState,
    #[error("the constructor does something")]
    BusyConstructor,
    #[error("the initializer does more than fill in its class")]
    BusyInitializer,
    #[error("the instance is used as a value")]
    UsedAsValue,
    #[error("a type test or an array could tell the classes apart")]
    TypeTest,
    #[error("the class still has the name that its author gave it")]
    SourceName,
    #[error("reflection could tell")]
    Reflection,
    #[error("the instance may be null")]
    MayBeNull,
    #[error("the call may never return")]
    MayLoop,
    #[error("the branch heads a loop")]
    LoopHeader,
    #[error("the instructions are on different lines")]
    DifferentLines,
    #[error("the instructions have different handlers")]
    DifferentHandlers,
    #[error("the verifier cannot merge the operands")]
    UnmergeableOperands,
    #[error("the verifier needs the type that the instruction gives")]
    VerifierNeedsType,
    #[error("the switch has too many cases to try in turn")]
    TooManyCases,
    #[error("it would not be smaller")]
    NoGain,
    #[error("the method's code has to stay as it is")]
    OddCode,
    #[error("the new code might not verify on every device")]
    Unproven,
    #[error("the code names something that the other class may not")]
    Inaccessible,
    #[error("the code names something that a device of min-api may lack")]
    ApiLevel,
    #[error("a stack trace would lose a frame")]
    LosesFrame,
    #[error("the method is an outline or a helper, or calls an outline")]
    Helper,
    #[error("the method is recursive")]
    Recursive,
    #[error("the method reads the stack")]
    WalksStack,
    #[error("the constructor's class has final fields")]
    FinalFields,
    #[error("a lock is in the way")]
    Monitors,
    #[error("a memory fence is in the way")]
    Fence,
    #[error("the method would be too large")]
    TooLarge,
    #[error("the method is hot")]
    Hot,
    #[error("a hot caller would have the cold method compiled")]
    Cold,
    #[error("ART's compiler gains by the constant")]
    FoldedByArt,
    #[error("the code is in a loop")]
    InLoop,
    #[error("the instruction would not mean the same in a helper")]
    Immovable,
    #[error("a frame on the stack would be noticed")]
    FrameObserved,
    #[error("the file has no room for more ids")]
    NoRoom,
    #[error("the field may be all that keeps an object alive")]
    KeepsAlive,
    #[error("the object escapes")]
    Escapes,
    #[error("the class has a finalizer or a superclass in the library, or may not load")]
    SpecialClass,
    #[error("the object could not be made where it escapes")]
    CannotMaterialize,
}

impl From<Immovable> for Decline {
    fn from(reason: Immovable) -> Decline {
        match reason {
            Immovable::Access => Decline::Inaccessible,
            Immovable::ApiLevel => Decline::ApiLevel,
        }
    }
}
