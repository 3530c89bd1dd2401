//! Random programs that always end, over the constructs that the rules tell apart.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

const METHODS: usize = 5;

/// `Library` is left untraced. It touches no field of traced code, but it does call back, and throw.
const CLASSES: &str = "
class Oops extends RuntimeException { int code; Oops(int code) { this.code = code; } }
class Box {
    int value; long wide; Box next; volatile int flag;
    Box(int value) {
        if (value % 7 == 3) throw new Oops(value);
        this.value = value;
    }
    int apply(int x) { return x + value; }
    class Inner { int get() { return value; } }
}
class Crate extends Box {
    int extra;
    Crate(int value) { super(value > 2 ? value : 1 / value); extra = value; }
    int apply(int x) {
        value += x;
        return x > 3 ? super.apply(extra) : 10 / x;
    }
}
class Library {
    int kept;
    static int mix(int a, int b) { return a % 5 == 4 ? a / (b & 1) : a - b; }
    static int twice(Box box, int x) { return box.apply(box.apply(x)); }
    static int length(int[] cells) { return cells.length; }
    void keep(int x) { kept = x; }
    int peek() { return kept; }
}
";

struct Generator {
    random: ChaCha8Rng,
    /// A method calls only later ones, and itself with less fuel.
    method: usize,
    loops: usize,
    names: usize,
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator { random: ChaCha8Rng::seed_from_u64(seed), method: 0, loops: 0, names: 0 };
    let mut text =
        format!("package p{seed};{CLASSES}public class Main {{\nstatic int total; static long sum; static int fuel;\n");
    text += "public static void start() {\nfuel = 40; Box box = new Crate(1); int[] cells = new int[4]; Library library = new Library();\n";
    text += "for (int i = 0; i < 3; i++)\ntry { total += m0(i, total, box, cells, library); }\ncatch (RuntimeException e) { total++; }\n}\n";
    for method in 0..METHODS {
        generator.method = method;
        text += &format!("static int m{method}(int a, int b, Box box, int[] cells, Library library) {{\n");
        text += "if (fuel-- < 0) return b;\nint c = 1; long w = 2; Box other = box;\n";
        text += &format!("{}return {};\n}}\n", generator.block(3), generator.expression(2));
    }
    text + "}\n"
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    /// Replaces `E`, `C`, `P`, `O` and `B` after a `$` with an expression, condition, place, object and block.
    fn fill(&mut self, template: &str, depth: u32) -> String {
        self.names += 1;
        let template = template.replace("$N", &format!("v{}", self.names));
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            text += &match &part[..1] {
                "E" => self.expression(depth.min(2)),
                "C" => self.condition(depth.min(2)),
                "P" => self.place(),
                "O" => self.pick(&["box", "box", "other", "other", "other", "box.next"]).to_owned(),
                "M" => format!("m{}", self.random.random_range(self.method..METHODS)),
                _ => format!("{{\n{}}}", self.block(depth)),
            };
            text += &part[1..];
        }
        text
    }

    fn place(&mut self) -> String {
        let places = [
            "a",
            "b",
            "c",
            "a",
            "b",
            "c",
            "total",
            "box.value",
            "other.value",
            "other.flag",
            "cells[a & 3]",
            "cells[c % 5]",
        ];
        self.pick(&places).to_owned()
    }

    fn expression(&mut self, depth: u32) -> String {
        // Some expressions span lines, so that a value passes between statements on the operand stack.
        let template = match depth {
            0 => self.pick(&["$P", "$P", "$P", "1", "2", "3", "(int) w", "(int) sum", "(int) other.wide"]),
            _ => self.pick(&[
                "$P",
                "($E + $E)",
                "($E\n- $E)",
                "($E / ($E - c + 4))",
                "($C ?\n$E :\n$E)",
                "$P++",
                "($P = $E)",
                "$O.apply($E)",
                "$M($E,\n$E, other, cells, library)",
                "Library.mix($E, $E)",
                "Library.twice($O, $E)",
                "Library.length(cells)",
                "library.peek()",
                "other.new Inner().get()",
                "(int) (other.wide += $E)",
                "cells.length",
            ]),
        };
        self.fill(template, depth.saturating_sub(1))
    }

    fn condition(&mut self, depth: u32) -> String {
        let simple = ["$E > $P", "$P == $E", "$P % 2 == 0", "w < $E", "box.next == null", "other instanceof Crate"];
        let template = if depth > 0 && self.random.random_ratio(1, 3) {
            self.pick(&["($C &&\n$C)", "($C || $C)"])
        } else {
            self.pick(&simple)
        };
        self.fill(template, depth.saturating_sub(1))
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.random_range(1..=depth + 1)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let template = match self.random.random_range(0..10) {
            0..=3 if depth > 0 => self.pick(&[
                "if ($C) $B",
                "if ($C) $B else $B",
                "for (int $N = 0; $N < 3 && $C; $N++) $B",
                "int $N = 0; do $B while (++$N < 2);",
                "switch ($E & 3) { case 0: $B case 1: $B break; case 2: break; default: $B }",
                "switch ($P) { case 1: $B break; case 1000: $B }",
                "try $B catch (RuntimeException $N) $B",
                "try $B catch (Oops $N) { c = $N.code; } catch (ArithmeticException $N) $B",
                "try $B finally { $P = $E; }",
                "synchronized (other) $B",
            ]),
            4 if self.loops > 0 => self.pick(&["if ($C) break;", "if ($C) continue;"]),
            5 => self.pick(&["if ($C) return $E;", "if ($C) throw new Oops($E);", "if ($P == 7) throw null;"]),
            _ => self.pick(&[
                "$P = $E;",
                "$P = $E;",
                "$P += $E;",
                "c++;",
                "w = w * 2 + $E;",
                "sum += w++;",
                "other = new Box($E);",
                "other = new Crate($E);",
                "box.next = other;",
                "library.keep($E);",
                "cells = new int[$P & 7];",
                "int $N = $E;",
            ]),
        };
        let is_loop = template.starts_with("for") || template.contains(" do ");
        self.loops += usize::from(is_loop);
        let text = self.fill(template, if template.contains("$B") { depth - 1 } else { 2 });
        self.loops -= usize::from(is_loop);
        text
    }
}
