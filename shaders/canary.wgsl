// Mesa 22's lavapipe gives all of an invocation's loops one budget of 65,535 trips. Past it, each
// loop runs once, in silence. A kernel ends by asking whether that has happened.

// from chunk import chunk

fn loops_still_run() -> bool {
    // Squaring leaves the compiler no closed form to put in the loop's place.
    var witness = 1u;
    for (var trip = 0u; trip < 3u + chunk.zero; trip++) {
        witness = witness * witness + 1u;
    }
    return witness == 26u;
}
