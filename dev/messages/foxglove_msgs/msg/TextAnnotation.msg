builtin_interfaces/Time timestamp
Point2 position
string text
float64 font_size
Color text_color
Color background_color
