// Fills the slot `<rule>` for a learner that has none. For one that has, src/engine/gpu/rule.rs
// prints a module that declares the same functions.

// from functions import RuleInputs

// Loads the coefficients, and the state or else its start.
fn load_rule(is_new: bool) {}

fn store_rule() {}

// Plays the rule's round. Returns false if its state is now beyond the limit.
fn apply_rule(inputs: RuleInputs) -> bool {
    return true;
}

// What rounding has lost of the weights, in a long run.
fn carry_of_weights(quad: u32) -> vec4f {
    return vec4f();
}

fn set_carry_of_weights(quad: u32, carry: vec4f) {}
