# One ping of one beam of an echosounder, at each of its frequencies.

std_msgs/Header header  # stamp: when the ping was sent; frame_id: the beam, which points along x
bool upward             # true for the beam that faces the surface
float64[] frequencies   # Hz
float64 bin_size        # m along the beam; bin i covers the ranges from i to i + 1 times this
float32[] sv            # volume backscattering strength, dB re 1/m: every bin of the first frequency, then of the next;
                        # NaN in a bin that was not measured
