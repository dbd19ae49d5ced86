"""One person's measurements in the formats of Seamly2D (`.smis`) and Valentina (`.vit`)."""
