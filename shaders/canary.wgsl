// Detects a driver that cuts loops short. Mesa 22's lavapipe gives all of an invocation's loops one
// budget of 65,535 trips, and past it each loop silently runs once. race.wgsl checks at its end.

// from chunk import chunk

fn loops_still_run() -> bool {
    // Squaring leaves the compiler no closed form to put in the loop's place.
    var witness = 1u;
    for (var trip = 0u; trip < 3u + chunk.zero; trip++) {
        witness = witness * witness + 1u;
    }
    return witness == 26u;
}
