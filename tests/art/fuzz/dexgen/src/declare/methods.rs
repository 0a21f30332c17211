//! Methods. They share few names, so that one which moves or loses a parameter may meet another.

use super::{Declarer, random_type};
use crate::dice::Dice;
use crate::model::{Dispatch, Method, Role, Routine, Start, Style, Visibility};
use crate::types::*;

/// Interfaces can have code from this level on.
const DEFAULT_METHODS: u32 = 24;

impl Declarer<'_> {
    pub(super) fn declare_methods(&mut self) {
        for id in 0..self.model.classes.len() {
            let class = &self.model.classes[id];
            let (role, is_root) = (class.role, class.ancestors.len() == 1);
            let has_siblings =
                self.model.descendants(id).any(|it| self.model.classes[it].role == Role::Sibling);
            if class.has_instances() && !class.is_interface() {
                self.add_constructors(id);
            }
            let virtuals = match role {
                Role::Statics | Role::Main => 0,
                Role::Interface if !has_siblings => self.dice.pick(&[0, 1, 1, 1, 2]),
                Role::Fault | Role::Sibling => usize::from(self.dice.chance(15)),
                _ if is_root => self.dice.between(1, 2),
                _ => self.dice.below(2),
            };
            (0..virtuals).for_each(|_| self.add_virtual(id));
            if role != Role::Interface {
                self.add_accessors(id);
                self.add_callbacks(id);
            }
        }
        for id in 0..self.model.classes.len() {
            let count = match self.model.classes[id].role {
                Role::Statics => self.dice.between(1, 3),
                Role::Interface if self.model.dialect.min_api < DEFAULT_METHODS => 0,
                Role::Sibling => usize::from(self.dice.chance(10)),
                _ => usize::from(self.dice.chance(25)),
            };
            (0..count).for_each(|_| self.add_direct(id));
        }
        if self.dice.chance(25) {
            let verse = Method::public(self.model.classes.len() - 2, Style::Verse);
            for number in 0..self.dice.between(10, 14) {
                self.add_routine(
                    &format!("kept{number}"),
                    vec![INT],
                    VOID,
                    Dispatch::Static,
                    verse,
                );
            }
        }
        let main = Method::public(self.model.classes.len() - 1, Style::Entry);
        self.add_routine("run", vec![INT], VOID, Dispatch::Static, main);
    }

    fn add_constructors(&mut self, id: ClassId) {
        let class = &self.model.classes[id];
        let routines = &self.model.routines;
        let is_above = |&it: &usize| {
            let routine = &routines[it];
            routine.dispatch == Dispatch::Constructor
                && Some(routine.methods[0].class) == class.superclass.as_class()
        };
        let parent = self.dice.any((0..routines.len()).filter(is_above));
        let mut params = match parent {
            Some(parent) => routines[parent].params.clone(),
            None if class.role == Role::Enum => vec![STRING, INT],
            None => Vec::new(),
        };
        let stored = class.fields.iter().filter(|it| !it.is_static && it.start == Start::Computed);
        // An object that needs another of its own kind could only start from null.
        let root = class.ancestors.iter().copied().min().unwrap_or(id);
        let is_at_hand = |ty: &Type| !matches!(ty.base, Base::Class(it) if it >= root);
        params.extend(stored.map(|it| it.ty).filter(is_at_hand));
        let is_busy = self.dice.chance(if class.role == Role::Plain { 40 } else { 12 });
        let style = if is_busy { Style::Busy(parent) } else { Style::Stores(parent) };
        let is_leaf = self.model.descendants(id).count() == 1;
        let is_hidden = is_leaf && class.role != Role::Singleton && self.dice.chance(15);
        let visibility = match is_hidden {
            true => self.dice.pick(&[Visibility::Private, Visibility::Package]),
            false => Visibility::Public,
        };
        let (is_allocatable, first) = (class.is_allocatable(), self.model.routines.len());
        let method = Method { class: id, visibility, style };
        self.add_routine("<init>", params.clone(), VOID, Dispatch::Constructor, method);
        if is_allocatable && self.dice.chance(20) {
            params.push(self.dice.pick(&[INT, BYTE, LONG]));
            let method = Method::public(id, Style::Stores(Some(first)));
            self.add_routine("<init>", params, VOID, Dispatch::Constructor, method);
        }
        if is_allocatable && (is_hidden || self.dice.chance(20)) {
            let returns = Type::class(self.dice.pick(&self.model.classes[id].ancestors));
            let method = Method::public(id, Style::Factory);
            self.add_routine(&format!("of{id}"), vec![INT], returns, Dispatch::Static, method);
        }
    }

    fn add_virtual(&mut self, id: ClassId) {
        let (name, params, returns) = self.signature(id);
        let class = &self.model.classes[id];
        let is_abstract = match class.role {
            Role::Interface => self.model.dialect.min_api < DEFAULT_METHODS || self.dice.chance(60),
            role => role == Role::Abstract && self.dice.chance(50),
        };
        let visibility = match (class.is_interface(), self.visibility()) {
            (true, _) | (_, Visibility::Private) => Visibility::Public,
            (false, visibility) => visibility,
        };
        let style = if is_abstract { Style::Abstract } else { self.style(id) };
        let method = Method { class: id, visibility, style };
        if self.add_routine(&name, params, returns, Dispatch::Virtual, method) {
            self.override_below(method);
        }
    }

    /// Adds to the latest routine.
    fn override_below(&mut self, first: Method) {
        let last = self.model.routines.len() - 1;
        let is_for_all_siblings = self.dice.chance(90);
        for id in Vec::from_iter(self.model.descendants(first.class).skip(1)) {
            let (class, routine) = (&self.model.classes[id], &self.model.routines[last]);
            let inherited = self.model.chain(id).find_map(|it| routine.in_class(it));
            let offers = class.ancestors.iter().filter_map(|&it| routine.in_class(it));
            let offers = inherited.map_or_else(|| offers.collect(), |it| vec![it]);
            let is_missing = offers.len() > 1 || offers[0].style == Style::Abstract;
            let is_wanted = match class.role {
                Role::Interface if self.model.dialect.min_api < DEFAULT_METHODS => false,
                Role::Interface | Role::Abstract => self.dice.chance(30),
                Role::Sibling => is_missing || is_for_all_siblings,
                _ => is_missing || self.dice.chance(50),
            };
            if !is_wanted {
                continue;
            }
            // A superclass may implement the method of an interface that it does not know.
            let stranger = class
                .superclass
                .as_class()
                .filter(|&above| inherited.is_none() && !self.model.inherits(above, first.class));
            let class = stranger.filter(|_| self.dice.chance(40)).unwrap_or(id);
            let is_widened = self.dice.chance(20);
            let visibility = if is_widened { Visibility::Public } else { first.visibility };
            let method = Method { class, visibility, style: self.style(class) };
            self.model.routines[last].methods.push(method);
        }
    }

    fn add_accessors(&mut self, id: ClassId) {
        for place in 0..self.model.classes[id].fields.len() {
            let field = &self.model.classes[id].fields[place];
            let dispatch = if field.is_static { Dispatch::Static } else { Dispatch::Virtual };
            let percent = if field.visibility == Visibility::Private { 70 } else { 15 };
            let (ty, is_final, name) = (field.ty, field.is_final, format!("{}of{id}", field.name));
            if field.start == Start::Instances {
                let method = Method::public(id, Style::EnumValues);
                self.add_routine("values", Vec::new(), ty, dispatch, method);
            } else if self.dice.chance(percent) {
                let getter = Method::public(id, Style::Getter(place));
                self.add_routine(&name, Vec::new(), ty, dispatch, getter);
                if !is_final && self.dice.chance(50) {
                    let setter = Method::public(id, Style::Setter(place));
                    self.add_routine(&name, vec![ty], VOID, dispatch, setter);
                }
            }
        }
    }

    /// What the library calls, or does to an object without its constructor.
    fn add_callbacks(&mut self, id: ClassId) {
        let class = &self.model.classes[id];
        let interfaces = class.interfaces.clone();
        let callback = if interfaces.contains(&RUNNABLE) {
            Some(("run", VOID))
        } else if class.superclass == OBJECT && class.has_instances() && self.dice.chance(15) {
            Some(self.dice.pick(&[("toString", STRING), ("hashCode", INT)]))
        } else {
            None
        };
        if let Some((name, returns)) = callback {
            let method = Method::public(id, self.style(id));
            let is_known = |it: &&mut Routine| it.name == name;
            match self.model.routines.iter_mut().find(is_known) {
                Some(known) if known.in_class(id).is_some() => {}
                Some(known) => known.methods.push(method),
                None => {
                    self.add_routine(name, Vec::new(), returns, Dispatch::Virtual, method);
                    self.override_below(method);
                }
            }
        }
        if interfaces.contains(&CLONEABLE) {
            let method = Method::public(id, Style::Clone);
            self.add_routine("copy", Vec::new(), Type::class(id), Dispatch::Virtual, method);
        }
    }

    /// A static or private method. It may have the signature of any method in another class.
    fn add_direct(&mut self, id: ClassId) {
        let is_model = |it: &&Routine| it.name.starts_with('m') && it.in_class(id).is_none();
        let twin = self.dice.any(self.model.routines.iter().filter(is_model));
        let twin = twin.map(|it| (it.name.clone(), it.params.clone(), it.returns));
        let twin = twin.filter(|_| self.dice.chance(20));
        let (name, params, returns) = twin.unwrap_or_else(|| self.signature(id));
        let class = &self.model.classes[id];
        let is_interface = class.is_interface();
        let is_private = class.has_instances() && !is_interface && self.dice.chance(40);
        let (dispatch, visibility) = match (is_private, is_interface) {
            (true, _) => (Dispatch::Private, Visibility::Private),
            (_, true) => (Dispatch::Static, Visibility::Public),
            _ => (Dispatch::Static, self.visibility()),
        };
        let style = match params.first() {
            Some(&INT) if !is_private && self.dice.chance(20) => {
                self.dice.pick(&[Style::Recursive, Style::Countdown])
            }
            _ => self.style(id),
        };
        self.add_routine(&name, params, returns, dispatch, Method { class: id, visibility, style });
    }

    /// Fails if the class has that signature, or if one virtual routine might override another.
    fn add_routine(
        &mut self,
        name: &str,
        params: Vec<Type>,
        returns: Type,
        dispatch: Dispatch,
        method: Method,
    ) -> bool {
        let new = Routine { name: name.into(), params, returns, dispatch, methods: vec![method] };
        let is_taken = self.model.routines.iter().any(|it| {
            it.has_signature_of(&new)
                && (dispatch == Dispatch::Virtual || it.in_class(method.class).is_some())
        });
        self.model.routines.extend((!is_taken).then_some(new));
        !is_taken
    }

    fn signature(&mut self, id: ClassId) -> (String, Vec<Type>, Type) {
        let count = if self.dice.chance(15) { self.dice.between(4, 7) } else { self.dice.below(4) };
        let is_record = self.model.classes[id].role == Role::Record;
        let random_type = |dice: &mut Dice| match is_record && dice.chance(35) {
            true => Type::class(id),
            false => random_type(&self.model, dice),
        };
        let mut params: Vec<Type> = (0..count).map(|_| random_type(self.dice)).collect();
        // Two that may be one object.
        if self.dice.chance(10) {
            let own = Some(Type::class(id)).filter(|_| is_record);
            params.extend([own.unwrap_or(INT.array()); 2]);
        }
        let returns = if self.dice.chance(25) { VOID } else { random_type(self.dice) };
        (format!("m{}", self.dice.below(3)), params, returns)
    }

    fn style(&mut self, id: ClassId) -> Style {
        let percent = match self.model.classes[id].role {
            Role::Record | Role::Sibling => 85,
            Role::Statics => 35,
            _ => 60,
        };
        if self.dice.chance(percent) { Style::Short } else { Style::Long }
    }
}

impl Method {
    fn public(class: ClassId, style: Style) -> Method {
        Method { class, visibility: Visibility::Public, style }
    }
}
