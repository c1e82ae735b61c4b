"""All that the nodes' step makes of a bag with some margins, as plain numbers."""

from cpod_ros import Detector, Margins, Topics, replay


def answers_to(bag, margins_path, model=None):
    margins = Margins.load(margins_path)
    detector, topics = (
        (Detector(model), None) if model else (None, Topics(detections="/detections"))
    )
    answers = []
    for frame in replay(bag, detector, margins, topics):
        boxes, distances = frame.answer.boxes, frame.answer.distances
        answers.append(
            {
                "classes": boxes.detections.classes,
                "xyxy": boxes.xyxy.round(3).tolist(),
                "remembered": boxes.remembered,
                "distance": distances.distance.round(3).tolist() if distances else [],
            }
        )
    return answers
