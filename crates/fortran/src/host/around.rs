//! Calls around the user's own statements and procedures, for `declare`.

use super::edits::Generated;
use super::{Call, Rewriter};
use crate::syntax::{Extent, Statement, StatementKind, Unit};

impl Rewriter<'_> {
    /// For a statement that is not a construct. It may be the action of a one-line `if`.
    pub fn surround(&mut self, statement: &Statement, before: &[Call], after: &[Call]) {
        let Extent { start, end } = statement.extent;
        let Some(whole) = self.source.statement_at(start) else { return };
        let (condition, action) = self.source.split_text(whole, start);
        let is_guarded = !condition.is_empty();

        let mut generated = Vec::from_iter(whole.label.map(|(label, _)| Generated::landing(label)));
        generated.extend(is_guarded.then(|| Generated::statement([condition, b" then"].concat())));
        generated.extend(before.iter().flat_map(|call| self.launch(call, start)));
        let action = vec![Generated::statement(action)];
        generated.extend(after.iter().fold(action, |first, call| self.launch_after(call, start, first)));
        generated.extend(is_guarded.then(|| Generated::statement("end if")));
        // Its label has moved, so the loops that it ended need another end.
        for &label in self.places.loop_labels.get(&end).into_iter().flatten() {
            self.edits.blank(label);
            generated.push(Generated::statement("end do"));
        }
        self.edits.replace(whole.extent, generated);
    }

    /// `entering` runs before the first statement of a procedure or a program, and `leaving` wherever it returns.
    pub fn bracket(&mut self, unit: &Unit, entering: &[Call], leaving: &[Call]) {
        let launches = |calls: &[Call], at| calls.iter().flat_map(|call| self.launch(call, at)).collect::<Vec<_>>();
        let (first, last) = (launches(entering, unit.body_start), launches(leaving, unit.body_end.start));
        self.edits.insert_first(unit.body_start, first);
        let label = self.take_label(unit.end.start).map(Generated::landing);
        self.edits.insert(unit.body_end.start, label.into_iter().chain(last).collect());
        self.before_returns(&unit.body, leaving);
    }

    fn before_returns(&mut self, block: &[Statement], calls: &[Call]) {
        for statement in block {
            match statement.kind {
                StatementKind::Return(_) => self.surround(statement, calls, &[]),
                _ => statement.blocks().into_iter().for_each(|inner| self.before_returns(inner, calls)),
            }
        }
    }

    /// Adds a public character constant to a module, and so to its `.mod` file.
    pub fn export(&mut self, module: &Unit, name: &str, text: &str) {
        let declaration = format!("character(*), parameter, public :: {name} = '{}'", text.replace('\'', "''"));
        self.edits.insert(module.body_start, vec![Generated::statement(declaration)]);
    }
}
