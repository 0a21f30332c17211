//! A method's code, encoded.

#[derive(Clone, Debug)]
pub struct Code<'a>(std::marker::PhantomData<&'a ()>);
