"""What runs on a vehicle: navigation, guidance and control."""
