//! Methods as a Java programmer writes them.

/// Such as `Cart.Item.add`, for the class `shop.Cart$Item` and the signature `add(I)V`.
pub fn java_name(class: &str, signature: &str) -> String {
    let class = simple_name(class);
    match signature.split('(').next().unwrap_or_default() {
        "<init>" => format!("new {class}"),
        "<clinit>" => format!("the static initialiser of {class}"),
        name => match name.strip_prefix("lambda$").and_then(|rest| rest.split_once('$')) {
            Some(("new" | "static" | "null", _)) => format!("a lambda in {class}"),
            Some((method, _)) => format!("a lambda in {class}.{method}"),
            None => format!("{class}.{name}"),
        },
    }
}

/// Such as `Cart.Item.add(int, String[])`.
pub fn java_signature(class: &str, signature: &str) -> String {
    let name = java_name(class, signature);
    if signature.starts_with("<clinit>") || signature.starts_with("lambda$") {
        return name;
    }
    let mut rest = signature.split(['(', ')']).nth(1).unwrap_or_default();
    let parameters = std::iter::from_fn(|| {
        let element = rest.trim_start_matches('[');
        let brackets = "[]".repeat(rest.len() - element.len());
        let mut letters = element.chars();
        let (name, after) = match letters.next()? {
            'L' => letters.as_str().split_once(';').map(|(class, after)| (simple_name(class), after))?,
            letter => (primitive(letter).to_owned(), letters.as_str()),
        };
        rest = after;
        Some(name + &brackets)
    });
    format!("{name}({})", parameters.collect::<Vec<_>>().join(", "))
}

/// An anonymous class keeps its `$1`, as it has no other name.
fn simple_name(class: &str) -> String {
    let mut parts = class.rsplit(['.', '/']).next().unwrap_or_default().split('$');
    let outermost = parts.next().unwrap_or_default().to_owned();
    parts.fold(outermost, |outer, part| {
        let is_member = part.starts_with(char::is_alphabetic) && !outer.is_empty() && !outer.ends_with('$');
        format!("{outer}{}{part}", if is_member { '.' } else { '$' })
    })
}

fn primitive(letter: char) -> &'static str {
    let names = ["byte", "char", "double", "float", "int", "long", "short", "boolean"];
    "BCDFIJSZ".find(letter).map_or("?", |at| names[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptors_become_java() {
        let signature = "add(I[[Ljava/lang/String;Ljava/util/Map$Entry;Z)V";
        assert_eq!(java_signature("shop.Cart$Item", signature), "Cart.Item.add(int, String[][], Map.Entry, boolean)");
        assert_eq!(java_signature("shop.Cart$1", "<init>()V"), "new Cart$1()");
        assert_eq!(java_signature("Cart", "lambda$total$0(J)J"), "a lambda in Cart.total");
    }
}
