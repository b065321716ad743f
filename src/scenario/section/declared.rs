//! Reads keys by their declarations.

use super::{Given, Result, Section};
use crate::conf::Need;
use crate::scenario::form::{Form, WordOr};
use crate::scenario::key::{Key, Keys, needing};

const AUTO: &str = "auto";

/// A form that also takes `auto`, which stands for the given value.
struct OrAuto<F: Form>(WordOr<F>, F::Value);

impl<F: Form> Form for OrAuto<F> {
    type Value = F::Value;

    fn parse(&self, text: &str) -> std::result::Result<F::Value, String> {
        Ok(self.0.parse(text)?.unwrap_or_else(|| self.1.clone()))
    }

    fn show(&self, value: &F::Value) -> String {
        self.0.1.show(value)
    }
}

impl Section<'_> {
    /// Notes what the key needs, for when it is put in force, and gives its name.
    pub(super) fn declare<F: Form>(&self, key: &Key<F>) -> &'static str {
        self.keys.borrow_mut().needs.insert(key.name(), key.about.needs);
        key.name()
    }

    /// [Disables](Self::disable) the keys that need something that this scenario lacks.
    pub(in crate::scenario) fn lacks(&self, need: Need, keys: &[Keys], why: &'static str) {
        self.disable(&needing(keys, need), why);
    }

    /// The value given for the key, without putting it in force.
    pub(in crate::scenario) fn given<F: Form>(&self, key: &Key<F>) -> Result<Option<Given<F::Value>>> {
        self.peek(key.name(), &key.form)
    }

    /// Puts a value in force that the caller has worked out from what is [`given`](Self::given).
    pub(in crate::scenario) fn accept<F: Form>(&self, key: &Key<F>, given: Given<F::Value>) -> F::Value {
        self.settle(self.declare(key), &key.form, given)
    }

    /// The value of the key, or else its default.
    pub(in crate::scenario) fn read<F: Form>(&self, key: &Key<F>) -> Result<F::Value> {
        self.read_or(key, key.default_value())
    }

    /// The value of a key whose default follows from other settings.
    pub(in crate::scenario) fn read_or<F: Form>(&self, key: &Key<F>, default: F::Value) -> Result<F::Value> {
        self.get_or(self.declare(key), &key.form, default)
    }

    /// What the user gave for a key that takes `auto`, unless it is that.
    pub(in crate::scenario) fn fixed<F: Form + Copy>(&self, key: &Key<F>) -> Result<Option<F::Value>> {
        let given = self.peek(key.name(), &WordOr(AUTO, key.form))?;
        Ok(given.filter(|given| given.source.is_explicit()).and_then(|given| given.value))
    }

    /// Like [`read_or`](Self::read_or), where the default is also called `auto`, and stays so in the resolved file.
    pub(in crate::scenario) fn read_auto<F: Form + Copy>(&self, key: &Key<F>, default: F::Value) -> Result<F::Value> {
        if self.fixed(key)?.is_none() {
            self.resolve_as(key.name(), AUTO);
        }
        self.read_or(&key.with_form(OrAuto(WordOr(AUTO, key.form), default.clone())), default)
    }

    /// The value of the key, if it is given.
    pub(in crate::scenario) fn read_optional<F: Form>(&self, key: &Key<F>) -> Result<Option<F::Value>> {
        Ok(self.given(key)?.map(|given| self.accept(key, given)))
    }

    /// The same for a key that only stands for others. The resolved file has those in its place.
    pub(in crate::scenario) fn read_shorthand<F: Form>(&self, key: &Key<F>) -> Result<Option<Given<F::Value>>> {
        let given = self.given(key)?;
        if let Some(Given { value, source }) = &given {
            self.put_in_force(self.declare(key), key.form.show(value), None, source.clone(), false);
        }
        Ok(given)
    }

    /// The value of a key that an entry shares with the table above it. The entry's own value wins, except over a
    /// flag. With no `parent`, this is that table and `inherited` is the default.
    pub(in crate::scenario) fn inherit<F: Form>(
        &self,
        parent: Option<&Self>,
        key: &Key<F>,
        inherited: F::Value,
    ) -> Result<F::Value> {
        let Some(parent) = parent else { return self.read_or(key, inherited) };
        if let Some(why) = parent.why_disabled(key.name()) {
            self.disable(&[key.name()], why);
        }
        let own = self.given(key)?.filter(|own| own.source.rank >= parent.source_of(key.name()).rank);
        Ok(own.map_or(inherited, |own| self.accept(key, own)))
    }

    /// Like [`shared`](Self::shared), for a key that may be left out everywhere.
    pub(in crate::scenario) fn shared_optional<F: Form, T>(
        &self,
        above: Option<(&Self, &T)>,
        key: &Key<F>,
        pick: impl Fn(&T) -> Option<F::Value>,
    ) -> Result<Option<F::Value>> {
        match above.and_then(|(parent, values)| Some((parent, pick(values)?))) {
            Some((parent, inherited)) => self.inherit(Some(parent), key, inherited).map(Some),
            None => self.read_optional(key),
        }
    }

    /// Like [`inherit`](Self::inherit), with the table `above` and what was read from it, or else the key's default.
    pub(in crate::scenario) fn shared<F: Form, T>(
        &self,
        above: Option<(&Self, &T)>,
        key: &Key<F>,
        pick: impl Fn(&T) -> F::Value,
    ) -> Result<F::Value> {
        match above {
            Some((parent, values)) => self.inherit(Some(parent), key, pick(values)),
            None => self.read(key),
        }
    }
}
