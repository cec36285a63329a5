// Stands in for trades.wgsl without a back-test, and spares its binding.

fn load_trades() {}

fn observe_trades(round: u32) {}

fn store_trades() {}
