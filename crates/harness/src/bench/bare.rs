//! Makes the variant of a benchmark that leaves everything to the compiler. It is derived, so that it cannot drift.

/// Turns each `parallel loop` into a `kernels` with only its `present` clause, and drops every `loop` directive.
/// A Fortran construct ends at the first `end do` that is indented like its directive.
pub fn bare_kernels(source: &str) -> String {
    let mut lines = Vec::new();
    let mut open_at = None;
    for line in source.lines() {
        let text = line.trim_start();
        let indent = &line[..line.len() - text.len()];
        match ["!$acc ", "#pragma acc "].into_iter().find_map(|sentinel| Some((sentinel, text.strip_prefix(sentinel)?)))
        {
            Some((_, directive)) if directive.starts_with("loop") => {}
            Some((sentinel, directive)) if directive.starts_with("parallel loop") => {
                let present = directive.find("present(").map_or("", |at| &directive[at..]);
                lines.push(format!("{indent}{sentinel}kernels {present}"));
                open_at = sentinel.starts_with('!').then_some(indent);
            }
            _ => lines.push(line.into()),
        }
        if text == "end do" && open_at.take_if(|open| *open == indent).is_some() {
            lines.push(format!("{indent}!$acc end kernels"));
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_data_clause_is_left() {
        let annotated = " !$acc parallel loop private(t) present(a)\n do\n  !$acc loop\n  do\n  end do\n end do\n";
        assert_eq!(
            super::bare_kernels(annotated),
            " !$acc kernels present(a)\n do\n  do\n  end do\n end do\n !$acc end kernels\n"
        );
    }
}
