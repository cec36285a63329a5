// Stands in for trades.wgsl in a race without a back-test, which then needs one binding fewer.

fn load_trades() {}

fn observe_trades(round: u32) {}

fn store_trades() {}
