//! Why a method fails the check.

use crate::dex::Reg;

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[error("instruction {index}: {reason}")]
pub struct TypeError {
    /// An index into [`Body::insns`](crate::dex::Body::insns).
    pub index: u32,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Reason {
    #[error("the operands do not suit the opcode")]
    Malformed,
    #[error("v{0} is beyond the method's registers")]
    RegisterOutOfRange(Reg),
    #[error("the branch leaves the code, or leads to itself")]
    BadTarget,
    #[error("a try range is empty, out of order or outside the code")]
    BadTry,
    #[error("the incoming registers do not match the signature")]
    BadParameters,
    #[error("control runs off the end of the code")]
    FallsOffEnd,

    #[error("v{0} has no value here, or one whose kind depends on the path")]
    Undefined(Reg),
    #[error("v{0} holds the wrong kind of value")]
    WrongKind(Reg),
    #[error("v{0} may be out of range for the narrow type")]
    TooWide(Reg),
    #[error("v{0} and the next register are not one wide value")]
    BrokenPair(Reg),
    #[error("the class of v{0} is not a subtype of the one needed")]
    NotAssignable(Reg),
    #[error("v{0} is not an array of the kind needed")]
    WrongArray(Reg),
    #[error("the opcode does not suit the type that it names")]
    WrongType,
    #[error("the opcode does not suit the method's return type")]
    WrongReturn,

    #[error("v{0} is used before its constructor has run")]
    Uninitialized(Reg),
    #[error("v{0} is not waiting for a constructor")]
    AlreadyInitialized(Reg),
    #[error("the constructor returns without calling another")]
    MissingSuperCall,
    #[error("the arguments do not match the signature in number")]
    ArgumentCount,
    #[error("this kind of call cannot reach that method")]
    WrongDispatch,
    #[error("move-result does not directly follow a result of its kind")]
    MisplacedResult,
    #[error("move-exception is reached without an exception")]
    MisplacedException,
    #[error("the handler catches a class that is not a Throwable")]
    NotThrowable,

    #[error("v{0} is not known to hold the innermost lock")]
    NotLocked(Reg),
    #[error("paths that hold different locks meet")]
    LocksDiffer,
    #[error("the method returns with a lock held")]
    LockHeld,
    #[error("a lock is held in a try range that does not catch everything")]
    NoCatchAll,
    #[error("locks are nested beyond what ART can follow")]
    LocksTooDeep,

    #[error("the method is too large to check")]
    OverBudget,
}
