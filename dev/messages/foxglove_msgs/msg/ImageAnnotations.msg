CircleAnnotation[] circles
PointsAnnotation[] points
TextAnnotation[] texts
