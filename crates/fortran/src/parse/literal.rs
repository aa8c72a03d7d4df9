//! Literal constants.

use super::cursor::{Cursor, Parsed};
use super::expr::dotted_word;
use crate::prescan::is_name_byte;
use crate::syntax::{ExponentLetter, KindSuffix, Literal};

fn radix(letter: u8) -> Option<u32> {
    match letter {
        b'b' => Some(2),
        b'o' => Some(8),
        b'z' | b'x' => Some(16),
        _ => None,
    }
}

fn count_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// The exponent at the start of `text`, and its length.
fn exponent(text: &[u8]) -> Option<(ExponentLetter, usize)> {
    let letter = match text.first()? {
        b'e' => ExponentLetter::E,
        b'd' => ExponentLetter::D,
        b'q' => ExponentLetter::Q,
        _ => return None,
    };
    let start = 1 + usize::from(matches!(text.get(1), Some(b'+' | b'-')));
    let digits = count_digits(&text[start..]);
    (digits > 0).then_some((letter, start + digits))
}

impl Cursor<'_> {
    /// `None` if something else is next.
    pub fn literal(&mut self) -> Parsed<Option<Literal>> {
        let rest = self.rest();
        let (word, after) = rest.split_at(rest.iter().take_while(|&&byte| is_name_byte(byte)).count());
        let literal = match (word, after) {
            (_, [b'\'' | b'"', ..]) => self.quoted_literal(word)?,
            ([b'0'..=b'9', ..], _) | ([], [b'.', b'0'..=b'9', ..]) => self.number()?,
            ([], _) => match self.eat_one_of(&[(".true.", true), (".false.", false)]) {
                Some(value) => Literal::Logical { value, kind: self.after("_", Self::kind)? },
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(literal))
    }

    fn quoted_literal(&mut self, prefix: &[u8]) -> Parsed<Literal> {
        self.advance(prefix.len());
        let value = self.quoted()?;
        let kind = match prefix {
            [] => None,
            [kind @ .., b'_'] => {
                let kind = String::from_utf8_lossy(kind);
                Some(kind.parse().map_or_else(|_| KindSuffix::Name(kind.to_string()), KindSuffix::Number))
            }
            &[letter] if let Some(radix) = radix(letter) => return self.boz(&value, radix),
            _ => return self.fail("unexpected character constant"),
        };
        // The old spelling has the letter last: `'ff'x`.
        if let Some(radix) = self.peek().and_then(radix)
            && !self.rest().get(1).copied().is_some_and(is_name_byte)
        {
            self.advance(1);
            return self.boz(&value, radix);
        }
        Ok(Literal::Character { value, kind })
    }

    fn boz(&self, digits: &[u8], radix: u32) -> Parsed<Literal> {
        let value = u128::from_str_radix(&String::from_utf8_lossy(digits), radix);
        value.map(Literal::Boz).map_err(|_| self.failure("these are not the digits of a constant"))
    }

    fn quoted(&mut self) -> Parsed<Vec<u8>> {
        let rest = self.rest();
        let (quote, mut value, mut at) = (rest[0], Vec::new(), 1);
        while let Some(&byte) = rest.get(at) {
            at += 1;
            if byte == quote {
                if rest.get(at) != Some(&quote) {
                    self.advance(at);
                    return Ok(value);
                }
                at += 1;
            }
            value.push(byte);
        }
        self.fail("this character constant is not closed")
    }

    fn number(&mut self) -> Parsed<Literal> {
        let rest = self.rest();
        let whole = count_digits(rest);
        // The dot of `1.eq.n` is the operator's.
        let has_point = rest.get(whole) == Some(&b'.') && dotted_word(&rest[whole..]).is_none();
        let mantissa = if has_point { whole + 1 + count_digits(&rest[whole + 1..]) } else { whole };
        let written_exponent = exponent(&rest[mantissa..]);
        if !has_point && written_exponent.is_none() {
            return Ok(Literal::Integer { value: self.digits()?, kind: self.after("_", Self::kind)? });
        }
        let (exponent, length) = written_exponent.unwrap_or((ExponentLetter::E, 0));
        let text = String::from_utf8_lossy(&rest[..mantissa + length]).replace(['d', 'q'], "e");
        self.advance(mantissa + length);
        Ok(Literal::Real { text, exponent, kind: self.after("_", Self::kind)? })
    }

    fn kind(&mut self) -> Parsed<KindSuffix> {
        Ok(if self.sees_digit() { KindSuffix::Number(self.digits()?) } else { KindSuffix::Name(self.name()?.text) })
    }
}
