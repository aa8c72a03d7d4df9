use super::{Parse, Parser, is_keyword, starts_assignment};
use crate::text::default_item_name;
use crate::*;

impl Parser<'_> {
    /// Up to the end of the block.
    pub(super) fn stmts(&mut self) -> Parse<Block> {
        let mut block = Block::new();
        while self.text.peek(0) != "}" && !is_keyword(&self.text, "vars") {
            block.push(self.stmt()?);
            self.text.end_line()?;
        }
        Ok(block)
    }

    fn rest_of_block(&mut self) -> Parse<Block> {
        self.stmts().and_then(|block| self.close("}", block))
    }

    fn block(&mut self) -> Parse<Block> {
        self.open().and_then(|()| self.rest_of_block())
    }

    fn stmt(&mut self) -> Parse<Stmt> {
        let span = self.text.span()?;
        let start = self.text.clone();
        let keyword = if starts_assignment(&self.text) { None } else { self.text.take(Some) };
        let kind = match self.keyword_stmt(keyword.unwrap_or_default())? {
            Some(kind) => kind,
            None if start.is_done() => return start.expected("`}`"),
            None => {
                self.text = start;
                let place = self.expr()?;
                StmtKind::Assign { value: self.after("=", |parser| parser.typed(&place.ty))?, place }
            }
        };
        Ok(Stmt { kind, span })
    }

    /// `None` if no statement starts with this word.
    fn keyword_stmt(&mut self, keyword: &str) -> Parse<Option<StmtKind>> {
        Ok(Some(match keyword {
            "var" => {
                let var = self.declaration()?;
                StmtKind::Declare { var, value: self.optional("=", |parser| parser.value_of(var))? }
            }
            "array" => StmtKind::Allocate {
                var: self.declaration()?,
                count: self.after("count", Self::expr)?,
                space: self.optional("in", |parser| parser.text.value())?.unwrap_or(Space::Undecided),
            },
            "if" => StmtKind::If {
                condition: self.expr()?,
                then: self.block()?,
                otherwise: self.optional("else", Self::block)?.unwrap_or_default(),
            },
            "for" => StmtKind::Loop(Box::new(self.counted_loop()?)),
            "while" => StmtKind::While { condition: self.expr()?, body: self.block()? },
            "{" => StmtKind::Scope(self.text.end_line().and_then(|()| self.rest_of_block())?),
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "label" => StmtKind::Label(Label(self.text.value()?)),
            "goto" => StmtKind::Goto(Label(self.text.value()?)),
            "call" => StmtKind::Call {
                function: self.callee()?,
                arguments: self.arguments()?,
                result: self.optional("->", Self::var)?,
            },
            "return" => StmtKind::Return((!self.text.peek(0).is_empty()).then(|| self.expr()).transpose()?),
            "atomic" => {
                let (old, place) = (self.var()?, self.after("=", Self::expr)?);
                StmtKind::Atomic { value: self.optional("then", |parser| parser.typed(&place.ty))?, place, old }
            }
            "print" => StmtKind::Print { format: self.text.bytes()?, arguments: self.list_clause("with")? },
            "fetch" => StmtKind::Fetch { var: self.var()?, address: self.after("from", Self::expr)? },
            "prefetch" => StmtKind::Prefetch {
                place: self.expr()?,
                ahead: self.after("ahead", |it| it.text.value())?,
                level: self.after("level", |it| it.text.value())?,
            },
            "note" => StmtKind::Note { text: self.text.string()? },
            "stop" => StmtKind::Stop { reason: self.text.string()? },
            "threaded" => StmtKind::Threaded(Box::new(Threaded {
                role: self.text.value()?,
                operands: self.list_clause("with")?,
                reductions: self.reductions()?,
                body: self.block()?,
            })),
            "data" => StmtKind::Data(self.data()?),
            "wait" => StmtKind::Wait(WaitDirective {
                device: self.clause("device", Self::expr)?,
                queues: self.list_clause("queues")?,
                queue: self.queue()?,
            }),
            "control" => StmtKind::Control(ControlDirective {
                control: self.text.value()?,
                device_type: self.after("type", |parser| {
                    let sign = if parser.text.eat("-") { -1 } else { 1 };
                    parser.text.value().map(|number: i32| sign * number)
                })?,
                number: self.clause("number", Self::expr)?,
            }),
            "region" => StmtKind::Region(Box::new(Region {
                offload: self.offload()?,
                queue: self.queue()?,
                items: self.items()?,
                body: self.rest_of_block()?,
            })),
            "launch" => StmtKind::Launch(Box::new(self.launch()?)),
            _ => match keyword.parse() {
                Ok(kind) => StmtKind::Compute(Box::new(self.compute(kind)?)),
                Err(_) => return Ok(self.collective(keyword)?.map(StmtKind::Collective)),
            },
        }))
    }

    fn value_of(&mut self, var: VarId) -> Parse<Expr> {
        self.typed(&self.function.vars[var].ty.clone())
    }

    /// `name(...)`
    fn clause<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<Option<T>> {
        self.optional(name, |parser| parser.parenthesized(read))
    }

    fn list_clause(&mut self, name: &str) -> Parse<Vec<Expr>> {
        Ok(self.optional(name, Self::arguments)?.unwrap_or_default())
    }

    fn offload(&mut self) -> Parse<Expr> {
        Ok(self.clause("if", Self::expr)?.unwrap_or(Expr::bool(true)))
    }

    fn queue(&mut self) -> Parse<Expr> {
        Ok(self.clause("async", Self::expr)?.unwrap_or(Expr::i64(QUEUE_SYNC)))
    }

    fn sizes(&mut self) -> Parse<Sizes> {
        let gangs = self.list_clause("gangs")?;
        Ok(Sizes { gangs, workers: self.clause("workers", Self::expr)?, vector: self.clause("lanes", Self::expr)? })
    }

    fn reduce_clauses<T>(&mut self, read: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        std::iter::from_fn(|| self.clause("reduce", read).transpose()).collect()
    }

    fn reductions(&mut self) -> Parse<Vec<Reduction>> {
        self.reduce_clauses(|parser| {
            let (span, op, place) = (parser.text.span()?, parser.text.value()?, parser.expr()?);
            Ok(Reduction { op, place, count: parser.optional("count", Self::expr)?, span })
        })
    }

    fn compute(&mut self, kind: ComputeKind) -> Parse<Compute> {
        Ok(Compute {
            kind,
            offload: self.offload()?,
            queue: self.queue()?,
            sizes: self.sizes()?,
            default: self.clause("default", |parser| parser.text.value())?.unwrap_or(DataDefault::Implicit),
            firstprivate: self.clause("firstprivate", |parser| parser.separated(Self::var))?.unwrap_or_default(),
            reductions: self.reductions()?,
            items: self.items()?,
            body: self.rest_of_block()?,
        })
    }

    fn data(&mut self) -> Parse<DataDirective> {
        let mut data = DataDirective { operation: self.text.value()?, queue: self.queue()?, items: Vec::new() };
        if self.text.peek(0) == "{" {
            data.items = self.items()?;
            self.text.expect("}")?;
        }
        Ok(data)
    }

    /// Opens a block, and reads the items at its start.
    fn items(&mut self) -> Parse<Vec<DataItem>> {
        self.open()?;
        self.lines_of("map", |parser| {
            let (span, action) = (parser.text.span()?, parser.text.value()?);
            let (name, base) = (parser.text.maybe_string()?, parser.expr()?);
            Ok(DataItem {
                name: name.unwrap_or_else(|| default_item_name(&parser.function, &base).to_owned()),
                span,
                action,
                base,
                section: parser.optional("over", Self::section)?.unwrap_or_else(Section::scalar),
                holder: parser.optional("holder", Self::expr)?,
                flags: std::iter::from_fn(|| parser.text.maybe()).collect(),
                device_base: parser.optional("->", Self::var)?,
            })
        })
    }

    fn counted_loop(&mut self) -> Parse<Loop> {
        let var = self.var()?;
        let start = self.after("in", |parser| parser.value_of(var))?;
        let is_inclusive = self.text.eat("..=");
        if !is_inclusive {
            self.text.expect("..")?;
        }
        let (limit, step) = (self.value_of(var)?, self.or_default("step", 1)?);
        let mode = if let Some(order) = self.text.maybe() {
            LoopMode::Directive(Box::new(self.loop_directive(order)?))
        } else {
            let mut modes =
                [("rolled", LoopMode::Rolled), ("unrolled", LoopMode::Unrolled), ("simd", LoopMode::Simd)].into_iter();
            let mode = modes.find(|(word, _)| self.text.eat(word)).map_or(LoopMode::Plain, |(_, mode)| mode);
            self.open()?;
            mode
        };
        Ok(Loop { var, start, limit, is_inclusive, step, mode, body: self.rest_of_block()? })
    }

    /// Opens the loop's block too, since the private declarations stand at its start.
    fn loop_directive(&mut self, order: LoopOrder) -> Parse<LoopDirective> {
        let tile_size = |parser: &mut Self| (!parser.text.eat("*")).then(|| parser.text.value()).transpose();
        Ok(LoopDirective {
            span: self.text.span()?,
            order,
            is_implied: self.text.eat("implied"),
            has_unnamed_locals: self.text.eat("locals"),
            levels: std::iter::from_fn(|| self.text.maybe()).collect(),
            gang_dimension: self.clause("dimension", |parser| parser.text.value())?.unwrap_or(1),
            gang_chunk: self.clause("chunk", Self::expr)?,
            sizes: self.sizes()?,
            depth: self.clause("collapse", |parser| parser.text.value())?.unwrap_or(1),
            tile: self.clause("tile", |parser| parser.separated(tile_size))?.unwrap_or_default(),
            reductions: self.reductions()?,
            private: self.open().and_then(|()| self.lines_of("private", Self::stmt))?,
        })
    }

    fn launch(&mut self) -> Parse<Launch> {
        let (kernel, arguments, Sizes { gangs, workers, vector }) = (self.callee()?, self.arguments()?, self.sizes()?);
        if gangs.len() > 3 {
            return self.text.fail("gangs have at most three dimensions");
        }
        let or_one = |size: Option<Expr>| size.unwrap_or(Expr::i64(1));
        let gangs = [0, 1, 2].map(|dimension| or_one(gangs.get(dimension).cloned()));
        Ok(Launch { kernel, gangs, workers: or_one(workers), vector: or_one(vector), arguments })
    }

    fn collective(&mut self, keyword: &str) -> Parse<Option<Collective>> {
        Ok(Some(match keyword {
            "barrier" => Collective::Barrier(self.text.value()?),
            "combine" => Collective::Combine { team: self.text.value()?, op: self.text.value()?, var: self.var()? },
            "broadcast" => Collective::Broadcast {
                team: self.text.value()?,
                var: self.var()?,
                is_source: self.after("if", Self::expr)?,
            },
            "finish" => Collective::Finish { counter: self.expr()?, is_last: self.after("->", Self::var)? },
            _ => return Ok(None),
        }))
    }
}
